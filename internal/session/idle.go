package session

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/browser"
	cdptypes "github.com/chromedp/cdproto/cdp"

	"cdmcp-mux/internal/base/feature"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/tab/screencast"
	"cdmcp-mux/upstream"
)

// An idle page's headless window is minimised, and its animation frame callbacks are held, which Chrome would go on calling.
// Its focus stays emulated, so it still counts as visible: it gets no event, closes no menu and pauses no poll.
// In the user's browser, the page only loses the screencast that has it drawn behind their tabs. A visible window is never changed.

const wakeTimeout = 5 * time.Second

// activity counts what needs a session's pages to be drawn.
type activity struct {
	mu       sync.Mutex // guards the fields below and each page's window. It is held while commands are posted, which keeps their order. Order: mu, a tab's
	holders  int
	lastHeld time.Time
}

// pageIdleness is a page's part of activity.
type pageIdleness struct {
	is     atomic.Bool
	woken  atomic.Bool // it was idle until the latest call, or watcher, came
	window browser.WindowID
	// document is the one that was told. Only the monitor uses it.
	document cdptypes.LoaderID
}

// KeepAwake wakes the session's idle pages, and has them drawn until release is called.
func (s *Session) KeepAwake() (release func()) {
	a, pages := &s.activity, s.Pages.All()
	var waking []cdp.Pending
	a.mu.Lock()
	a.holders++
	for _, p := range pages {
		wasIdle := p.idle.is.Swap(false)
		switch p.idle.woken.Store(wasIdle); {
		case wasIdle && p.idle.window != 0:
			p.Tab.HoldFrames(false)
			waking = append(waking, p.setWindowState(browser.WindowStateNormal))
		case wasIdle:
			feature.Get[screencast.Slot](&p.Tab.Features).Rest(p.Tab.Session(), false)
		}
	}
	a.mu.Unlock()
	if waking != nil {
		ctx, cancel := context.WithTimeout(context.Background(), wakeTimeout)
		defer cancel()
		_ = cdp.All(ctx, waking...) // fails for a window that has closed
	}
	return sync.OnceFunc(func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.holders, a.lastHeld = a.holders-1, time.Now()
	})
}

// WasIdle reports whether the latest call has woken the page.
func (p *Page) WasIdle() bool { return p.idle.woken.Load() }

func (p *Page) setWindowState(state browser.WindowState) cdp.Pending {
	return cdp.Start(p.Tab.Session().Root(), browser.SetWindowBounds, browser.SetWindowBoundsParams{WindowID: p.idle.window, Bounds: &browser.Bounds{WindowState: state}})
}

// unusedFor returns for how long nothing has needed the session's pages. The caller holds a.mu.
func (a *activity) unusedFor() time.Duration {
	if a.holders > 0 {
		return 0
	}
	return time.Since(a.lastHeld)
}

func (s *Session) unusedFor() time.Duration {
	s.activity.mu.Lock()
	defer s.activity.mu.Unlock()
	return s.activity.unusedFor()
}

// idlePages stops the drawing of the session's pages, if it is time.
func (s *Session) idlePages(ctx context.Context, b *upstream.Browser) {
	timeout := config.DefaultIdlePageTimeout
	if chosen := s.Options.IdlePageTimeout; chosen != nil {
		timeout = *chosen
	}
	if timeout == 0 || s.unusedFor() < timeout || s.Oversight.Ejected() || !b.Headless() && !b.Can(upstream.UserOwned) {
		return
	}
	for _, p := range s.Pages.All() {
		if p.idle.is.Load() && p.idle.document == p.Tab.Document() || p.Borrowed.Load() {
			continue
		}
		var window browser.WindowID
		if !b.Can(upstream.UserOwned) {
			found, err := cdp.Call(ctx, b.Root(), browser.GetWindowForTarget, browser.GetWindowForTargetParams{TargetID: p.Tab.Target})
			if err != nil || found.Bounds.WindowState != browser.WindowStateNormal && found.Bounds.WindowState != browser.WindowStateMinimized {
				continue
			}
			window = found.WindowID
		}
		s.idlePage(p, window, timeout)
	}
}

func (s *Session) idlePage(p *Page, window browser.WindowID, timeout time.Duration) {
	s.activity.mu.Lock()
	defer s.activity.mu.Unlock()
	if s.activity.unusedFor() < timeout {
		return
	}
	p.idle.is.Store(true)
	if p.idle.window, p.idle.document = window, p.Tab.Document(); window != 0 {
		p.Tab.HoldFrames(true)
		p.setWindowState(browser.WindowStateMinimized).Drop()
	} else {
		feature.Get[screencast.Slot](&p.Tab.Features).Rest(p.Tab.Session(), true)
	}
}
