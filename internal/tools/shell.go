package tools

import (
	"fmt"
	"slices"
	"strconv"

	"cdmcp-mux/internal/session"
)

// Shell is what the command line adds to a call.
type Shell struct {
	// Tab picks the page by its id, or by a part of its URL.
	Tab string
	// Diff adds what the call has changed in the page.
	Diff bool
	// Quiet leaves out what only confirms the call: its headline, the page list, and the page after a wait.
	Quiet bool
	// OnlyTypes keeps a fill from choosing in an autocomplete, since the next step does.
	OnlyTypes bool
	// WaitForTarget waits longer for a target, and waits for a tab too.
	WaitForTarget bool

	// fromMCP marks a step of a scenario that an MCP client started. Its result is worded for MCP.
	fromMCP bool
	// isStep marks a step of run_steps, which reports the changes of all its steps at its end.
	isStep bool
}

func (c *call) isQuiet() bool { return c.shell != nil && c.shell.Quiet }

// addHeadline adds the line that says a call has done what it was asked to.
func (c *call) addHeadline(format string, args ...any) {
	if !c.isQuiet() {
		c.header.add(format, args...)
	}
}

// pickTab returns the id of the page that a shell's call names, or nil for the selected one.
func (c *call) pickTab() (*int, error) {
	if c.shell == nil || c.shell.Tab == "" {
		return nil, nil
	}
	pages := c.session.Pages.All()
	// Treat a small number only as an id, or it would match a port or a path.
	if id, err := strconv.Atoi(c.shell.Tab); err == nil && (id < 1000 || slices.ContainsFunc(pages, func(p *session.Page) bool { return p.ID == id })) {
		return &id, nil
	}
	page, err := chooseOne(pages, c.shell.Tab, "of this session's tabs",
		func(p *session.Page) string { return fmt.Sprintf("%d: %s", p.ID, pageName("", p.Tab.URL())) },
		func(p *session.Page) []string { return []string{p.Tab.URL()} })
	if err != nil {
		return nil, fmt.Errorf("%w. An extra first argument selects a tab by its id or URL, so put a text with spaces in quotes, and a one-word target in two pairs: '\"Save\"'", err)
	}
	return &page.ID, nil
}
