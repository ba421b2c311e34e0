package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/policy/sites"
	"cdmcp-mux/internal/session"
	"cdmcp-mux/internal/tab"
)

const (
	// MaxText is the most text, in bytes, that any result holds.
	MaxText = 50_000
	// maxLine bounds an error or a verdict, which are kept when the rest of a result is cut.
	maxLine = 3000
)

// Result is what a call returns.
type Result struct {
	Text    string
	Images  []Image
	IsError bool
	// Refused says that the arguments were wrong, and nothing was done.
	Refused bool
	// Verdict is the word of the last line, or "" if the tool gives none.
	Verdict Verdict

	// undone says that the call has waited in vain for the person to allow its site.
	undone bool
}

// Image is a picture in a result.
type Image struct{ MIMEType, Base64 string }

// reply gathers the parts of a result, which are written in a fixed order.
type reply struct {
	lead      lines
	movedTo   string // the page's new URL
	listing   *session.Listing
	body      lines
	images    []Image
	judgement *judgement
	bare      bool // leave out the lines about the page's emulation
}

// lines is text in which nothing from a page can start a line.
type lines []string

// add appends one line, whatever its arguments hold.
func (l *lines) add(format string, args ...any) {
	*l = append(*l, text.Line(fmt.Sprintf(format, args...)))
}

// addBlock appends text of several lines. They are indented, so that none can pass for one of ours.
func (l *lines) addBlock(block string) {
	for line := range strings.Lines(block) {
		line = strings.TrimRight(line, "\r\n")
		if strings.IndexAny(line, `{}[]"<`) != 0 { // no line of ours starts so, and JSON then stays as it is
			line = "  " + line
		}
		l.add("%s", line)
	}
}

func refusal(tool string, problem *invalidArgument) Result {
	line := fmt.Sprintf("Input validation error: Invalid arguments for tool %s: %s", tool, problem)
	return Result{IsError: true, Refused: true, Text: text.Cut(text.Line(line), maxLine, "…")}
}

func (c *call) result(ctx context.Context, failure error) Result {
	if errors.Is(failure, session.ErrEjected) { // what the tabs show is the person's affair now
		return Result{IsError: true, Text: "Error: " + failure.Error()}
	}
	_, waits := errors.AsType[*sites.Unanswered](failure)
	if waits {
		c.judgement, failure = &judgement{verdict: NeedsHuman, reason: failure.Error()}, nil
	}
	var news session.News
	if ctx.Err() == nil { // nobody reads the result of a cancelled call
		news = c.session.TakeNews()
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second) // for titles
	defer cancel()

	all := c.lead
	if c.movedTo != "" {
		all.add("Page navigated to %s.", text.URL(c.movedTo))
	}
	c.addNews(ctx, &all, news)
	if c.tab != nil && c.tab.Session().Err() == nil {
		if !c.bare {
			addEmulation(&all, c.tab.Emulation())
		}
		c.addDialog(&all, c.tab.Dialog())
	}
	if c.listing != nil {
		c.addListing(ctx, &all, *c.listing)
	}
	if c.inShell() && len(c.body) > 0 {
		c.body = inShellStyle(c.body)
	}
	all = append(all, c.body...)

	result := Result{Images: c.images, IsError: failure != nil, undone: waits}
	var last string
	if failure != nil {
		last = "Error: " + c.advice(failure.Error())
	} else if c.judgement != nil {
		result.Verdict, last = c.judgement.verdict, c.advice(c.judgement.line(news.Downloads))
	}
	result.Text = c.fit(all, text.Cut(text.Line(last), maxLine, "…"))
	return result
}

// fit joins a result's lines. If they are too long, they go to a file, and the result has their start.
func (c *call) fit(all lines, last string) string {
	whole := strings.Join(all, "\n")
	if len(whole)+len(last)+1 > MaxText {
		path := c.session.ScratchFile("result", ".txt")
		notice := fmt.Sprintf("The result is cut here. All %d bytes of it are saved to %s.", len(whole), path)
		if err := files.Save(path, []byte(whole+"\n")); err != nil {
			notice = fmt.Sprintf("The result is cut here, and the rest could not be saved: %v.", err)
		}
		whole = strings.ToValidUTF8(whole[:MaxText/2], "") + "\n" + text.Line(notice)
	}
	if whole == "" || last == "" {
		return whole + last
	}
	return whole + "\n" + last
}

func (c *call) addNews(ctx context.Context, all *lines, news session.News) {
	for _, note := range news.Notes {
		all.add("Note: %s", note)
	}
	for _, download := range news.Downloads {
		switch {
		case download.Path != "":
			all.add("Downloaded %q to %s.", download.Name, download.Path)
		case download.Failed:
			all.add("The download of %q has failed.", download.Name)
		default:
			all.add("Downloading %q. A later result will say where it is.", download.Name)
		}
	}
	for _, entry := range c.session.Peek().Entries {
		if entry.Page != c.page && entry.Page.Tab.Dialog() != nil {
			all.add("Note: page %d is stopped at a dialog. Answer it with handle_dialog.", entry.ID)
		}
	}
	if len(news.Opened) > 0 {
		all.add("## Opened pages")
		for _, page := range news.Opened {
			all.add("%s", c.pageLine(ctx, page))
			c.record.Opened = append(c.record.Opened, page.ID)
		}
	}
}

func (c *call) addDialog(all *lines, dialog *tab.Dialog) {
	if dialog == nil {
		return
	}
	all.add("# Open dialog")
	if dialog.Type == "prompt" {
		all.add("%s: %s (default value: %q).", dialog.Type, dialog.Message, text.Cut(dialog.Default, 500, "…"))
	} else {
		all.add("%s: %s.", dialog.Type, dialog.Message)
	}
	all.add("%s", c.advice("Call handle_dialog to answer it before anything else."))
}

func (c *call) addListing(ctx context.Context, all *lines, listing session.Listing) {
	if listing.Lost != 0 {
		all.add("Note: page %d, which was selected, has been closed. Page %d is selected now.", listing.Lost, listing.Selected)
	}
	all.add("## Pages")
	for _, entry := range listing.Entries {
		line := c.pageLine(ctx, entry.Page)
		if entry.ID == listing.Selected {
			line += " [selected]"
		}
		if entry.Page.Context != "" {
			line += " isolatedContext=" + entry.Page.Context
		}
		all.add("%s", line)
	}
}

// forgedMarks keeps a page's title or URL from passing for the marks that follow it.
var forgedMarks = strings.NewReplacer("[selected]", "(selected)", " isolatedContext=", " isolatedContext:")

func (c *call) pageLine(ctx context.Context, page *session.Page) string {
	title, url := page.Tab.Title(ctx), page.Tab.URL()
	if c.session.Bars(url) != nil {
		title = ""
	}
	return fmt.Sprintf("%d: %s", page.ID, pageName(title, url))
}

func pageName(title, url string) string {
	name := text.URL(url)
	if title != "" && title != url {
		name = fmt.Sprintf("%s (%s)", text.Cut(title, 50, "..."), name)
	}
	return forgedMarks.Replace(name)
}

// listPages adds the page list to the reply.
func (c *call) listPages(ctx context.Context) error {
	listing, err := c.session.List(ctx)
	if err == nil {
		c.listing = &listing
	}
	return err
}
