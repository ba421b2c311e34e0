package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	cdptypes "github.com/chromedp/cdproto/cdp"

	"cdmcp-mux/internal/base/feature"
	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/tab/reading"
	"cdmcp-mux/internal/tab/snapshot"
)

func readTools() []*Tool {
	return []*Tool{{Name: "read_page", Description: "Read the page's main content as Markdown, or save a table as CSV.",
		Needs: needs(config.Debugging), Effect: Destructive, page: readLocked, timeout: longTimeout, run: handle(readPage)}}
}

type readArguments struct {
	UID      string     `json:"uid,omitempty" element:"true" help:"Only this part"`
	All      bool       `json:"all,omitempty" help:"The whole page"`
	Links    bool       `json:"links,omitempty" help:"With URLs"`
	Outline  bool       `json:"outline,omitempty" help:"Only headings"`
	Query    string     `json:"query,omitempty" help:"Only sections with these words"`
	PageIdx  int        `json:"pageIdx,omitempty" min:"0"`
	FilePath files.Path `json:"filePath,omitzero" path:"write" help:".md, or .csv for a table"`
	Next     string     `json:"next,omitempty" element:"later" needs:"categoryInput" help:"With .csv: target to click for each further page, up to 100"`
}

func (args *readArguments) isCSV() bool { return strings.EqualFold(args.FilePath.Extension(), ".csv") }

func (args *readArguments) prepare(config.Options) error {
	const maxQuery = 500
	args.Query = strings.TrimSpace(args.Query)
	if !args.isCSV() && !strings.EqualFold(args.FilePath.Extension(), ".txt") {
		args.FilePath = args.FilePath.WithExtension(".md")
	}
	switch {
	case args.Next != "" && !args.isCSV():
		return invalid("next", "follows a table's pages, so it needs a filePath that ends in .csv")
	case args.isCSV() && (args.Outline || args.Links || args.Query != ""):
		return invalid("filePath", "ends in .csv, which takes a whole table's text, so it cannot go with outline, links or query")
	case args.Outline && args.Query != "":
		return invalid("outline", "cannot go with query")
	case args.PageIdx > 0 && !args.FilePath.IsZero():
		return invalid("pageIdx", "cannot go with filePath, since a file takes all parts")
	case len(args.Query) > maxQuery:
		return invalid("query", "is longer than %d bytes. Give a few words", maxQuery)
	}
	return nil
}

// longReading is the parts of a tab's last reading, if it had several. The tab's turn guards it.
type longReading struct {
	document cdptypes.LoaderID
	parts    []string
}

func readPage(ctx context.Context, c *call, args readArguments) error {
	if args.isCSV() {
		return c.saveTable(ctx, args)
	}
	last := feature.Get[longReading](&c.tab.Features)
	if args.PageIdx > 0 {
		switch {
		case last.parts == nil || last.document != c.tab.Document():
			return fmt.Errorf("no reading of this document is waiting to be continued. Read it without %s", c.word("pageIdx", "--page"))
		case args.PageIdx >= len(last.parts):
			return fmt.Errorf("the text's last part is %s%d", c.word("pageIdx=", "--page "), len(last.parts)-1)
		}
		c.addReadingPart(last.parts, args.PageIdx)
		return nil
	}
	document := c.tab.Document()
	markdown, err := c.readMarkdown(ctx, args)
	if err != nil {
		return err
	}
	if !args.FilePath.IsZero() {
		if err := c.saveText(args.FilePath, markdown+"\n"); err != nil {
			return err
		}
		c.header.add("Saved %s of Markdown to %s.", text.Count(len(markdown)+1, "byte"), args.FilePath)
		return nil
	}
	parts := snapshot.Paginate(indentedLines(markdown), snapshotPart)
	if *last = (longReading{}); len(parts) > 1 {
		*last = longReading{document, parts}
	}
	if markdown != "" {
		c.addReadingPart(parts, 0)
	}
	return nil
}

var errReadTimeout = errors.New("the page did not answer in time. Try again, or reload it")

// readMarkdown returns what the arguments ask for, and adds a line about anything that is not as they asked.
func (c *call) readMarkdown(ctx context.Context, args readArguments) (string, error) {
	wantsMain := !args.All && args.UID == ""
	ctx, cancel := c.tab.WithTimeout(ctx, c.tab.Emulation().Stretch(defaultTimeout), errReadTimeout)
	defer cancel()
	page, err := c.tab.Read(ctx, args.UID, reading.Options{Main: wantsMain, Links: args.Links, Title: args.Outline || args.Query != "" || !args.FilePath.IsZero()})
	if err != nil {
		if errors.Is(context.Cause(ctx), errReadTimeout) {
			c.tab.Unblock()
		}
		return "", err
	}
	markdown := page.Markdown
	found, isExact := reading.Query(markdown, args.Query)
	if args.Outline {
		markdown = reading.Outline(markdown)
	}
	if wantsMain && page.IsArticle && (markdown == "" || args.Query != "" && !isExact) { // it may be outside the article
		args.All = true
		return c.readMarkdown(ctx, args)
	}
	const maxNotes = 3
	for _, note := range page.Notes[:min(len(page.Notes), maxNotes)] {
		c.header.add("Note: %s.", text.Cut(note, 200, "…"))
	}
	switch query := text.Cut(args.Query, 100, "…"); {
	case page.Markdown == "":
		c.header.add("No text is shown. If it is still loading, wait for it; if it is a picture, take a screenshot.")
	case args.Query != "" && !isExact && len(found) > 0:
		c.header.add("No section has all words of %q. These have some.", query)
	case args.Query != "":
		c.header.add("%s with %q.", text.Count(len(found), "section"), query)
	case markdown == "":
		c.header.add("There are no headings.")
	case wantsMain && !page.IsArticle && !args.Outline:
		c.header.add("No article stands out, so this is the whole page.")
	case page.IsArticle && !page.IsPDF && !args.Outline:
		c.header.add("Article only.")
	}
	if args.Query != "" {
		return strings.Join(found, "\n\n"), nil
	}
	return markdown, nil
}

// indentedLines indents Markdown so that it cannot imitate a line of the result. Two spaces do not change its meaning.
// A line that is too long for a part is broken, at a space if there is one.
func indentedLines(markdown string) (lines []string) {
	const longest = snapshotPart - len("  \n")
	for line := range strings.SplitSeq(markdown, "\n") {
		for line = text.Line(line); len(line) > longest; {
			head := strings.ToValidUTF8(line[:longest], "")
			if space := strings.LastIndexByte(head, ' '); space > longest/2 {
				head = head[:space+1]
			}
			lines, line = append(lines, "  "+head), line[len(head):]
		}
		if line != "" {
			line = "  " + line
		}
		lines = append(lines, line)
	}
	return lines
}

func (c *call) addReadingPart(parts []string, index int) {
	c.body.addVerbatim(strings.Trim(parts[index], "\n"))
	if index+1 < len(parts) {
		c.body.add("More: this is part %d of %d. %s%d for part %d.", index+1, len(parts), c.word("Call read_page with pageIdx=", "Run read --page "), index+1, index+2)
	}
}
