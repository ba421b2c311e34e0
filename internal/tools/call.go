package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"cdmcp-mux/internal/base/fifo"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/browser/extbridge"
	"cdmcp-mux/internal/session"
	"cdmcp-mux/internal/tab"
)

const (
	defaultLimit = 30 * time.Second
	// longLimit is for work that rightly takes minutes: a script, a heap snapshot.
	longLimit = 3 * time.Minute
	// longestWait bounds a caller's own timeout.
	longestWait = time.Hour
	// ownLimit marks a tool that has a timeout argument, and leaves it time to report on that.
	ownLimit = longestWait + defaultLimit
)

// Request is one call of a tool.
type Request struct {
	Session   *session.Session
	Arguments json.RawMessage
	// Arrival is the call's place in its session's line. Call ends it.
	Arrival *fifo.Turn
	// Shell is nil for a call over MCP.
	Shell *Shell
}

// call is a Request on its way through, and the reply that it gathers.
type call struct {
	reply
	record  record
	schema  *Schema
	shell   *Shell
	session *session.Session
	timeout time.Duration // the caller's own, if it gave one
	arrival *fifo.Turn
	page    *session.Page // nil for a tool that uses none
	tab     *tab.Tab      // the page's
	turn    *fifo.Turn    // at the tab, if the tool takes one
}

// Call is the one way to run a tool: validate, find the page, take its turn, check its site, run, report, record.
func (t *Tool) Call(ctx context.Context, request Request) Result {
	c := &call{session: request.Session, arrival: request.Arrival, shell: request.Shell, schema: t.accepted()}
	defer c.arrival.Done()
	defer c.session.BeginCall(t.Name)()
	if c.shell != nil { // it names its tab in its own way
		c.schema.Required = slices.DeleteFunc(c.schema.Required, func(name string) bool { return name == "pageId" })
	}

	arguments, err := c.schema.check(c.session.Options, request.Arguments)
	c.beginRecord(t, arguments)
	if c.session.Ejected() {
		err = session.ErrEjected
	} else if err == nil {
		err = explain(t.whileDriving(ctx, c, arguments))
	}
	var result Result
	if problem, ok := errors.AsType[*invalidArgument](err); ok {
		result = refusal(t.Name, problem)
	} else {
		result = c.result(ctx, err)
	}
	c.endRecord(ctx, result, err)
	return result
}

// whileDriving stops the call when the person takes over, whatever that makes of its work.
func (t *Tool) whileDriving(ctx context.Context, c *call, arguments map[string]any) error {
	ctx, stop := c.session.WhileDriving(ctx)
	defer stop(nil)
	err := t.guarded(ctx, c, arguments)
	if errors.Is(context.Cause(ctx), session.ErrEjected) || err != nil && c.session.Ejected() {
		return session.ErrEjected
	}
	return err
}

// guarded keeps a fault in one tool from ending every session.
func (t *Tool) guarded(ctx context.Context, c *call, arguments map[string]any) (err error) {
	defer func() {
		if c.turn != nil {
			c.turn.Done()
		}
		if fault := recover(); fault != nil {
			c.session.Log.Error("tool panicked", "tool", t.Name, "stack", string(debug.Stack()))
			err = fmt.Errorf("%s has failed on a fault in cdmcp-mux: %v. Please report it, with the stack from cdmcp-mux tail", t.Name, fault)
		}
	}()
	if t.noExtension && c.session.Options.Launch.Extension {
		return extbridge.BeyondExtension(t.Name)
	}
	if err := c.arrival.Wait(ctx); err != nil {
		return err
	}
	if milliseconds, ok := arguments["timeout"].(int); ok && t.page.takesTurn() {
		c.timeout = waitLimit(milliseconds, 0)
	}
	if t.page != noPage {
		if err := c.findPage(ctx, arguments["pageId"], t.page); err != nil {
			return err
		}
	}
	if t.page.touchesContent() {
		if err := c.session.CheckSite(ctx, c.tab.URL()); err != nil {
			return err
		}
	}
	return t.runWithin(ctx, c, arguments)
}

func (c *call) findPage(ctx context.Context, given any, use pageUse) error {
	var id *int
	var page *session.Page
	err := c.patiently(ctx, func() (again bool, err error) { // a popup may be yet to open
		if id, err = c.pickTab(); err != nil {
			return true, err
		}
		if n, ok := given.(int); ok {
			id = &n
		}
		page, err = c.session.Page(ctx, id)
		return id != nil, err
	})
	if err != nil {
		return err
	}
	c.record.Aside = id != nil && *id != c.session.Peek().Selected
	return c.usePage(ctx, page, use)
}

// usePage lets the session's next call in, and waits for the page's turn if the use needs it.
func (c *call) usePage(ctx context.Context, page *session.Page, use pageUse) error {
	c.page, c.tab = page, page.Tab
	c.show()
	if use.takesTurn() {
		c.turn = c.tab.Queue()
	}
	if use != namedPage { // select_page and close_page change what later calls find
		c.arrival.Done()
	}
	if c.turn == nil {
		return nil
	}
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("page %d was busy with an earlier call for all of timeout. Cancel that call, or try again", page.ID))
		defer cancel()
	}
	return c.turn.Wait(ctx)
}

func (t *Tool) runWithin(ctx context.Context, c *call, arguments map[string]any) error {
	limit := cmp.Or(t.limit, defaultLimit)
	withTimeout := context.WithTimeoutCause
	if c.tab != nil && limit != ownLimit {
		limit, withTimeout = c.tab.Emulation().Stretch(limit), c.tab.WithTimeout
	}
	bounded, cancel := withTimeout(ctx, limit, fmt.Errorf("the page did not answer within %s. Try again, or reload it", limit))
	defer cancel()
	running := bounded
	if t.page == runningPage || t.page == actedPage || t.page == readPage {
		untilStopped, stop := c.tab.WhileRunning(bounded)
		defer stop()
		if err := context.Cause(untilStopped); err != nil {
			return err
		}
		if t.page != actedPage {
			running = untilStopped
		}
	}
	run := func() error {
		if t.isFilmed() {
			return c.filmed(running, func(ctx context.Context) error { return t.runOnElements(ctx, c, arguments) })
		}
		return t.runOnElements(running, c, arguments)
	}
	var err error
	if c.shell != nil && c.shell.Diff && c.tab != nil {
		err = c.withChanges(bounded, run)
	} else {
		err = run()
	}
	if err != nil && bounded.Err() != nil && c.turn != nil {
		c.tab.Free()
	}
	return err
}

func (t *Tool) runOnElements(ctx context.Context, c *call, arguments map[string]any) (err error) {
	if t.page == actedPage || t.page == readPage {
		looking, stop := c.tab.WhileRunning(ctx)
		c.describeElements(looking)
		c.show()
		arguments, err = c.findElements(looking, arguments)
		stop()
		if err != nil {
			return err
		}
	}
	if t.page == actedPage {
		defer c.tab.Outdate()
	}
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return err
	}
	return t.run.call(ctx, c, encoded)
}

// explain adds what to do next to the errors of layers that do not know of tools.
func explain(err error) error {
	switch {
	case errors.Is(err, cdp.ErrDisconnected):
		return fmt.Errorf("%w, and the call's outcome is unknown. Call new_page to start it again", err)
	case errors.Is(err, cdp.ErrDetached):
		return fmt.Errorf("%w. Call list_pages to see the others", err)
	}
	return err
}

// waitLimit reads a timeout argument, in which 0 and less ask for the default.
func waitLimit(milliseconds int, otherwise time.Duration) time.Duration {
	if milliseconds <= 0 {
		return otherwise
	}
	return min(time.Duration(milliseconds)*time.Millisecond, longestWait)
}
