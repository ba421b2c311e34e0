// Package analysis runs Lighthouse, trace insights and heap queries in a pinned chrome-devtools-mcp: one process per session, on its own CDP endpoint.
package analysis

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/base/feature"
	"cdmcp-mux/internal/base/fifo"
	"cdmcp-mux/internal/cdpproxy"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/session"
)

// idleTimeout is how long a process lives without a call. It also ends a trace that is never stopped.
var idleTimeout = 10 * time.Minute

var (
	listedPage = regexp.MustCompile(`(?m)^(\d+): `)
	tabLine    = regexp.MustCompile(`(?m)^Tab ID: (\w+)$`)
)

// runner manages a session's analysis process.
type runner struct {
	turns fifo.Queue // guards the fields below
	*process
	idle  *time.Timer
	state State
	// cancelEjectNote cancels the note that reports a trace as lost to an eject.
	cancelEjectNote func() bool
}

// Close runs when the session ends. Its calls have been cancelled by then, so the wait is short.
func (r *runner) Close() {
	_ = r.turns.Do(context.Background(), func() error {
		if r.process != nil {
			r.idle.Stop()
			r.stop()
		}
		return nil
	})
}

// State is what we know of the process's state. It is lost with the process.
type State struct {
	// Tracing is the page whose trace is being recorded, if there is one.
	Tracing *session.Page
	// TracePath is where that trace is to be saved, if the call named a file.
	TracePath files.Path
	// Traced says that there is a trace to analyse.
	Traced bool
}

// traceIsLost reports whether the traced page has closed, after which the process may refuse to start another trace.
func (s State) traceIsLost() bool { return s.Tracing != nil && s.Tracing.Tab.Session().Err() != nil }

// Turn is one caller's exclusive use of a session's analysis process.
type Turn struct {
	*State
	session *session.Session
	runner  *runner
}

// Use runs f once the session's earlier analysis calls have ended.
func Use(ctx context.Context, s *session.Session, f func(Turn) error) error {
	r := feature.Get[runner](&s.Features)
	return r.turns.Do(ctx, func() error { return r.use(s, f) })
}

func (r *runner) use(s *session.Session, f func(Turn) error) error {
	if r.cancelEjectNote != nil {
		r.cancelEjectNote()
	}
	if r.process != nil && (!r.idle.Stop() || !r.running() || r.state.traceIsLost()) {
		r.stop()
		r.process, r.state = nil, State{}
	}
	defer func() {
		if r.process != nil {
			r.idle = time.AfterFunc(idleTimeout, r.stop)
		}
		if page := r.state.Tracing; page != nil {
			r.cancelEjectNote = context.AfterFunc(r.untilEject, func() { s.Note(fmt.Sprintf("the trace of page %d is lost: the user took over.", page.ID)) })
		}
	}()
	return f(Turn{&r.state, s, r})
}

// Start installs and starts the process, if need be.
func (t Turn) Start(ctx context.Context) error {
	if t.runner.process != nil {
		return nil
	}
	started, err := start(ctx, t.session)
	if err == nil {
		t.runner.process = started
	}
	return err
}

// Call runs one of the process's tools, on the page unless that is nil. The output may contain page content.
func (t Turn) Call(ctx context.Context, tool string, page *session.Page, arguments map[string]any) (string, error) {
	if err := t.Start(ctx); err != nil {
		return "", err
	}
	p := t.runner.process
	if page != nil {
		id, err := p.pageID(ctx, page, t.Tracing)
		if err != nil {
			return "", err
		}
		arguments["pageId"] = id
	}
	return p.call(ctx, tool, arguments)
}

// pageID returns the process's id for a page, which it finds by the tab's target id.
func (p *process) pageID(ctx context.Context, page, traced *session.Page) (int, error) {
	tab := cdpproxy.TabID(page.Tab.Target)
	if id, known := p.pageIDs[tab]; known && p.endpoint.Shows(page) {
		return id, nil
	}
	delete(p.pageIDs, tab) // a page that is shown again gets a new id
	p.endpoint.Show(page, traced)
	for attempt := range 20 { // the process takes a moment to attach, and sends no notification
		select {
		case <-time.After(time.Duration(attempt) * 25 * time.Millisecond):
		case <-page.Tab.Session().Done():
			return 0, page.Tab.Session().Err()
		}
		// The first listing can fail on a page that Show is hiding.
		if err := p.refreshPageIDs(ctx, tab); err != nil && (attempt > 0 || !p.running()) {
			return 0, err
		}
		if id, known := p.pageIDs[tab]; known {
			return id, nil
		}
	}
	return 0, errors.New("the page cannot be analysed in its present state. Reload it, and try again")
}

// refreshPageIDs lists the process's pages, and asks for the tab id of each new page, newest first, until it has the wanted one.
func (p *process) refreshPageIDs(ctx context.Context, wanted target.ID) error {
	listing, err := p.call(ctx, "list_pages", struct{}{})
	if err != nil {
		return err
	}
	tabs := map[int]target.ID{}
	for tab, id := range p.pageIDs {
		tabs[id] = tab
	}
	clear(p.pageIDs) // drops the pages that have closed
	for _, match := range slices.Backward(listedPage.FindAllStringSubmatch(listing, -1)) {
		id, _ := strconv.Atoi(match[1])
		if _, found := p.pageIDs[wanted]; tabs[id] == "" && !found {
			// Ignore errors: either this is not the wanted page, or pageID retries.
			if message, err := p.call(ctx, "get_tab_id", map[string]int{"pageId": id}); err == nil {
				if match := tabLine.FindStringSubmatch(message); match != nil {
					tabs[id] = target.ID(match[1])
				}
			}
		}
		if tabs[id] != "" {
			p.pageIDs[tabs[id]] = id
		}
	}
	return context.Cause(ctx)
}
