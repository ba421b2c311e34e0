package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"cdmcp-mux/internal/session"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/tab/snapshot"
)

// replayTimeout is how long a replayed step waits for its target, as the user did when recording it.
const replayTimeout = 5 * time.Second

// Shell is what the command line adds to a call.
type Shell struct {
	// Tab picks the page by its id, or by a part of its URL.
	Tab string
	// Diff adds what the call has changed in the page.
	Diff bool
	// WaitForTarget retries if the target is not on the page yet.
	WaitForTarget bool

	// fromMCP marks a step of a scenario that an MCP client started. Its result is worded for MCP.
	fromMCP bool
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
		return nil, fmt.Errorf("%w. An extra first argument selects a tab by its id or URL, so put a text with spaces in quotes", err)
	}
	return &page.ID, nil
}

// withRetry repeats a failed search while its "again" result is true, up to replayTimeout. It retries only for WaitForTarget.
func (c *call) withRetry(ctx context.Context, search func() (again bool, err error)) error {
	for deadline := time.Now().Add(replayTimeout); ; time.Sleep(100 * time.Millisecond) { // polls, because a snapshot at each DOM change would cost too much
		if again, err := search(); err == nil || !again || c.shell == nil || !c.shell.WaitForTarget || time.Now().After(deadline) || ctx.Err() != nil {
			return err
		}
	}
}

// findElements replaces each role and name in the arguments by its uid.
func (c *call) findElements(ctx context.Context, arguments map[string]any) (_ map[string]any, failure error) {
	found := c.schema.mapStrings(arguments, func(field *Schema, value string) string {
		if !field.element || failure != nil {
			return value
		}
		if target, named := snapshot.ParseTarget(value); named {
			failure = c.withRetry(ctx, func() (missing bool, err error) {
				value, err = c.tab.Find(ctx, target)
				_, missing = errors.AsType[tab.NotFound](err)
				return missing, err
			})
		}
		return value
	})
	return found.(map[string]any), failure
}

// withChanges runs a tool. For --diff, it adds the lines of the page that have changed.
func (c *call) withChanges(ctx context.Context, run func() error) error {
	if c.shell == nil || !c.shell.Diff || c.tab == nil {
		return run()
	}
	running, stop := c.tab.WhileRunning(ctx)
	before, _ := c.tab.PeekSnapshot(running) // a page that cannot be read yet may be readable afterwards
	stop()
	if err := run(); err != nil {
		return err
	}
	if c.turn == nil {
		if err := c.usePage(ctx, c.page, readLocked); err != nil {
			return err
		}
	}
	running, stop = c.tab.WhileRunning(ctx)
	defer stop()
	after, err := c.tab.PeekSnapshot(running)
	switch {
	case err != nil:
		c.header.add("No changes can be shown: %s.", describe(err, c.inShell()))
	case before == nil || before.UID != after.UID:
		c.snapshotIfPossible(ctx)
	default:
		c.body.add("## Changes")
		c.body.addVerbatim(snapshot.Diff(before, after, c.style())...)
	}
	return nil
}
