package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/session"
)

// userTabTools move tabs between a session and the user.
func userTabTools() []*Tool {
	navigation := needs(config.Navigation)
	return []*Tool{
		{Name: "claim_page", Description: `Borrow one of the user's tabs, from list_pages with scope "user".`,
			Needs: navigation, timeout: longTimeout, run: handle(claimPage)},
		{Name: "release_page", Description: "Give a page to the user. It stays open after the session.",
			Needs: navigation, page: pageOnly, run: handle(releasePage)},
	}
}

// userTabID is short, stays the same for every session, and cannot be taken for a page id.
func userTabID(t session.UserTab) string {
	return "u" + strings.ToLower(string(t.Target[:min(len(t.Target), 10)]))
}

func userTabLine(t session.UserTab) string { return userTabID(t) + ": " + pageName(t.Title, t.URL) }

func listUserTabs(ctx context.Context, c *call) error {
	tabs, err := c.session.UserTabs(ctx)
	if err != nil {
		return err
	}
	c.body.add("## User's pages")
	for _, t := range tabs {
		c.body.add("%s", userTabLine(t))
	}
	if len(tabs) == 0 {
		c.body.add("The user has no tabs.")
	}
	return nil
}

type claimArguments struct {
	Match string `json:"match" help:"Its id, or a part of its URL or title"`
}

func claimPage(ctx context.Context, c *call, args claimArguments) error {
	tabs, err := c.session.UserTabs(ctx)
	if err != nil {
		return err
	}
	chosen, err := chooseOne(tabs, args.Match, "of the user's tabs", userTabLine,
		func(t session.UserTab) []string { return []string{userTabID(t), t.URL, t.Title} })
	if err != nil {
		return err
	}
	page, err := c.session.Borrow(ctx, chosen)
	if err != nil {
		return err
	}
	c.page, c.tab = page, page.Tab
	c.session.Pages.Select(page.ID)
	c.header.add("Borrowed the user's tab as page %d. It goes back with %s, or when the session ends.", page.ID, c.word("release_page", "release"))
	return c.listPages(ctx)
}

func releasePage(ctx context.Context, c *call, _ struct{}) error {
	if err := c.page.GiveToUser(ctx); err != nil {
		return err
	}
	c.header.add("Page %d is the user's now.", c.page.ID)
	left := len(c.session.Pages.All())
	if c.session.Pages.Selected() == c.page.ID || left == 0 { // otherwise it would be reported as closed
		c.session.Pages.Select(0)
	}
	if left == 0 { // listing the pages would open a blank page
		return nil
	}
	return c.listPages(ctx)
}

// chooseOne returns the only item with a name equal to match, or else containing it. Case is ignored.
func chooseOne[T any](items []T, match, what string, line func(T) string, names func(T) []string) (none T, _ error) {
	var found []T
	for _, fits := range []func(name, match string) bool{func(name, match string) bool { return name == match }, strings.Contains} {
		found = slices.DeleteFunc(slices.Clone(items), func(item T) bool {
			return !slices.ContainsFunc(names(item), func(name string) bool { return fits(strings.ToLower(name), strings.ToLower(match)) })
		})
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
			break
		}
	}
	if len(found) == 0 {
		return none, fmt.Errorf("none %s matches %q. List them to see", what, text.Cut(match, 200, "…"))
	}
	var listed []string
	for _, item := range found[:min(len(found), 10)] {
		listed = append(listed, line(item))
	}
	return none, fmt.Errorf("%d %s match %q. Say which: %s", len(found), what, text.Cut(match, 200, "…"), strings.Join(listed, "; "))
}
