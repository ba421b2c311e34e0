package tab

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"time"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/policy/hostname"
)

// No command tells which process a page is in. But a renderer starts the ids of its requests and searches with its process id.

// busyAfter is how long a renderer may take to answer.
const busyAfter = time.Second

// renderer is the process behind one of the tab's CDP sessions. Tab.mu guards it.
type renderer struct {
	pid       int
	committed time.Time // zero once pid is known to be that of the current document
	asked     time.Time // zero unless a probe is unanswered
}

func (t *Tab) rendererOf(s *cdp.Session) *renderer {
	if t.renderers[s] == nil {
		t.renderers[s] = &renderer{committed: time.Now()}
	}
	return t.renderers[s]
}

func (r *renderer) learnFrom(id []byte) {
	prefix, _, found := bytes.Cut(id, []byte("."))
	if pid, err := strconv.Atoi(string(prefix)); found && err == nil {
		r.pid, r.committed = pid, time.Time{}
	}
}

func (t *Tab) trackRenderer(s *cdp.Session, event cdp.Event) {
	if event.Method != network.RequestWillBeSent.Method || t.sessions[s] == "worker" {
		return
	}
	const longestPID = len("4294967295.")
	if id, found := bytes.CutPrefix(event.Params, []byte(`{"requestId":"`)); found {
		t.rendererOf(s).learnFrom(id[:min(len(id), longestPID)])
	}
}

// Probe asks the tab's renderers for their process where that is unknown, and whether they answer where they are active. It does not wait.
func (t *Tab) Probe(isActive func(pid int) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.crashed || t.main.pending != "" || t.dialog != nil {
		return
	}
	for _, s := range t.frameSessions() {
		if r := t.rendererOf(s); r.asked.IsZero() && (!r.committed.IsZero() || isActive(r.pid)) {
			t.probe(s, r)
		}
	}
}

// probe sends its question before it returns. The caller holds t.mu.
func (t *Tab) probe(s *cdp.Session, r *renderer) {
	committed := r.committed
	var search *cdp.Reply[dom.PerformSearchResult]
	var ping cdp.Pending
	if r.asked = time.Now(); committed.IsZero() {
		ping = cdp.Start(s, runtime.GetIsolateID, cdptypes.Empty{})
	} else {
		cdp.Post(s, dom.Enable, dom.EnableParams{})
		search = cdp.Start(s, dom.PerformSearch, dom.PerformSearchParams{Query: "<cdmcp-mux>"})
	}
	safe.Go(func() { // each wait ends with the session
		var found dom.PerformSearchResult
		if ping != nil {
			_ = ping.Err(context.Background()) // any answer will do
		} else if found, _ = search.Wait(context.Background()); found.SearchID != "" { // otherwise the next probe tries again
			cdp.Post(s, dom.DiscardSearchResults, dom.DiscardSearchResultsParams{SearchID: found.SearchID})
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		if r.asked = (time.Time{}); r.committed.Equal(committed) {
			r.learnFrom([]byte(found.SearchID))
		}
	})
}

// IsBusy reports whether a script, or other work, has kept the page from answering a probe.
func (t *Tab) IsBusy() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.renderers {
		if !r.asked.IsZero() && time.Since(r.asked) > busyAfter {
			return t.dialog == nil && t.main.pending == ""
		}
	}
	return false
}

// HasCrashed reports whether the main frame's renderer has died.
func (t *Tab) HasCrashed() bool { return read(t, func() bool { return t.crashed }) }

// SilentRenderer is one that has been busy since before it could tell its process.
type SilentRenderer struct {
	Since time.Time
	// Assume takes a process to be its own, until it answers.
	Assume func(pid int)
}

// Processes returns those of the tab's renderers that are alive.
func (t *Tab) Processes(isAlive func(pid int) bool) (pids []int, silent []SilentRenderer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.renderers {
		switch {
		case isAlive(r.pid) && !slices.Contains(pids, r.pid):
			pids = append(pids, r.pid)
		case !isAlive(r.pid) && !r.asked.IsZero() && time.Since(r.asked) > busyAfter/2:
			silent = append(silent, SilentRenderer{r.committed, func(pid int) { t.update(func() { r.pid = pid }) }})
		}
	}
	return pids, silent
}

// CountFrames returns the number of frames, and of the sites that they show or are loading. Chrome gives each site a process.
func (t *Tab) CountFrames() (frames, sites int) {
	t.mu.Lock()
	var addresses []string
	for _, f := range t.frames {
		addresses = append(addresses, f.destination)
	}
	t.mu.Unlock()
	seen := map[string]bool{}
	for _, address := range addresses {
		if host := hostname.InBrowser(address); host != "" {
			seen[hostname.Site(host)] = true
		}
	}
	return len(addresses), max(len(seen), 1)
}
