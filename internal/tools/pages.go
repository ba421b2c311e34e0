package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"cdmcp-mux/internal/base/remedy"
	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/secrets"
	"cdmcp-mux/internal/tab"
)

func pageTools() []*Tool {
	navigation := needs(config.Navigation)
	return []*Tool{
		{Name: "list_pages", Description: "List this session's pages.",
			Needs: navigation, Effect: ReadOnly, timeout: longTimeout, run: handle(listPages)},
		{Name: "new_page", Description: "Open a URL in a new page, and select it.",
			Needs: navigation, timeout: ownTimeout, run: handle(newPage)},
		{Name: "select_page", Description: "Choose the page for calls without pageId.",
			Needs: navigation, Effect: ReadOnly, page: changesPageTable, run: handle(selectPage)},
		{Name: "close_page", Description: "Close a page. The last one stays open.",
			Needs: navigation, Effect: Destructive, page: changesPageTable, run: handle(closePage)},
		{Name: "navigate_page", Description: "Go to a URL, back or forward, or reload.",
			Needs: navigation, Effect: Destructive, page: lockOnly, timeout: ownTimeout, run: handle(navigatePage)},
		{Name: "handle_dialog", Description: "Answer the open dialog. For an HTTP login, promptText is user:password.",
			Needs: needs(config.Input), Effect: Destructive, page: readUnlocked, run: handle(handleDialog)},
	}
}

type listArguments struct {
	Scope string `json:"scope,omitempty" enum:"session,user"`
}

func listPages(ctx context.Context, c *call, args listArguments) error {
	if args.Scope == "user" {
		return listUserTabs(ctx, c)
	}
	return c.listPages(ctx)
}

type newPageArguments struct {
	URL             string `json:"url" url:"page"`
	Background      bool   `json:"background,omitempty"` // accepted and ignored: a new page never takes the desktop's focus
	IsolatedContext string `json:"isolatedContext,omitempty" needs:"pageIdRouting" help:"Pages with one name share cookies and storage of their own"`
	SignedIn        bool   `json:"signedIn,omitempty" needs:"pageIdRouting" help:"That context starts with the user's logins"`
	Timeout         int    `json:"timeout,omitempty" help:"ms"`
	thenSnapshot
}

func newPage(ctx context.Context, c *call, args newPageArguments) error {
	before := c.session.Pages.Selected()
	open := c.session.Pages.New
	if args.SignedIn {
		open = c.session.Pages.NewSignedIn
	}
	page, err := open(ctx, text.Cut(args.IsolatedContext, 200, ""))
	if err != nil {
		return err
	}
	c.session.Pages.Select(page.ID) // before navigating, so that calls sent after this one act on the new page
	err = c.usePage(ctx, page, lockOnly)
	if err == nil {
		err = c.navigate(ctx, tab.Navigation{Type: "url", URL: args.URL, Timeout: timeoutOf(args.Timeout, 0)})
	}
	if err != nil && c.session.Oversight.Ejected() { // the page stays for the user
		return err
	}
	if err != nil {
		if c.session.Pages.Selected() == page.ID {
			c.session.Pages.Select(before)
		}
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), defaultTimeout)
		defer cancel()
		return errors.Join(fmt.Errorf("%s did not open: %w", secrets.ShortURL(args.URL), err), page.Tab.Close(closing))
	}
	c.navigatedTo = ""
	c.session.Pages.Select(page.ID)
	if args.IncludeSnapshot {
		c.snapshotIfPossible(ctx)
	}
	return c.listPages(ctx)
}

type selectPageArguments struct {
	BringToFront bool `json:"bringToFront,omitempty"`
}

func selectPage(ctx context.Context, c *call, args selectPageArguments) error {
	c.session.Pages.Select(c.page.ID)
	if args.BringToFront {
		if err := c.tab.BringToFront(ctx); err != nil {
			return err
		}
	}
	return c.listPages(ctx)
}

func closePage(ctx context.Context, c *call, _ struct{}) error {
	if c.page.Borrowed.Load() {
		return remedy.ReleasePage.Errorf("page %d is the user's, and is not yours to close", c.page.ID)
	}
	if len(c.session.Pages.All()) == 1 {
		c.header.add("The last page was not closed: a session keeps one, which closes when the session ends.")
	} else if err := c.tab.Close(ctx); err != nil {
		return err
	}
	return c.listPages(ctx)
}

type navigateArguments struct {
	Type               string `json:"type,omitempty" enum:"url,back,forward,reload"`
	URL                string `json:"url,omitempty" url:"page"`
	IgnoreCache        bool   `json:"ignoreCache,omitempty" help:"For reload"`
	HandleBeforeUnload string `json:"handleBeforeUnload,omitempty" enum:"accept,dismiss"`
	InitScript         string `json:"initScript,omitempty" needs:"javascriptEvaluation" help:"Runs before the page's scripts, this once"`
	Timeout            int    `json:"timeout,omitempty" help:"ms"`
	thenSnapshot
}

func (args *navigateArguments) prepare(config.Options) error {
	if args.Type = cmp.Or(args.Type, "url"); args.Type != "url" {
		args.URL = ""
	} else if strings.TrimSpace(args.URL) == "" {
		return invalid("url", "is required, unless type is back, forward or reload")
	}
	return nil
}

func navigatePage(ctx context.Context, c *call, args navigateArguments) error {
	n := tab.Navigation{
		Type: args.Type, URL: args.URL, IgnoreCache: args.IgnoreCache, InitScript: args.InitScript,
		Stay: args.HandleBeforeUnload == "dismiss", Timeout: timeoutOf(args.Timeout, 0),
	}
	done, undone := "navigated "+n.Type, "navigate "+n.Type
	switch n.Type {
	case "url":
		done, undone = "navigated to "+secrets.ShortURL(n.URL), "navigate to "+secrets.ShortURL(n.URL)
	case "reload":
		done, undone = "reloaded the page", "reload the page"
	}
	failure := c.navigate(ctx, n)
	var headline lines
	if failure != nil {
		headline.add("Unable to %s.", undone)
	} else if !c.isQuiet() {
		headline.add("Successfully %s.", done)
	}
	c.header = append(headline, c.header...)
	if c.navigatedTo == n.URL || n.Type == "reload" {
		c.navigatedTo = ""
	}
	if c.tab.Session().Err() != nil {
		return failure
	}
	if failure == nil && args.IncludeSnapshot {
		c.snapshotIfPossible(ctx)
	}
	return cmp.Or(failure, c.listPages(ctx))
}

// navigate returns an error if no document loaded, and otherwise sets the verdict.
func (c *call) navigate(ctx context.Context, n tab.Navigation) error {
	outcome, err := c.tab.Navigate(ctx, n)
	if err != nil {
		return err
	}
	if failure := loadFailure(outcome.Document); failure != "" && !outcome.SentOn { // otherwise the address was right, and the verdict says the rest
		return fmt.Errorf("%s at %s. Check the address, and that its server is up", failure, secrets.ShortURL(outcome.Document.URL))
	}
	if outcome.URL == "" && outcome.Downloads == 0 && outcome.Dialog == nil && n.URL == c.tab.URL() {
		outcome.URL = n.URL // a navigation to the fragment that the page was already at
	}
	c.report(outcome)
	return nil
}

type dialogArguments struct {
	Action     string  `json:"action" enum:"accept,dismiss"`
	PromptText *string `json:"promptText,omitempty" secret:"typed"`
}

func handleDialog(ctx context.Context, c *call, args dialogArguments) error {
	outcome, err := c.tab.HandleDialog(ctx, c.dialogAnswer(args.Action == "accept", args.PromptText))
	if err != nil {
		return err
	}
	c.addHeadline("Successfully %sed the dialog.", args.Action)
	c.report(outcome)
	if c.verdict.kind == Uncertain && whyUncertain(outcome) == "" {
		c.verdict.kind, c.verdict.reason = Succeeded, "the dialog closed"
	}
	if c.mayHaveChanged && c.usePage(ctx, c.page, readLocked) == nil {
		c.addChanges(ctx)
	}
	return c.listPages(ctx)
}
