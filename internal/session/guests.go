package session

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/browser"
	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/wire"
)

// popupPatience is how long a popup waits for a guest that has asked to set it up first.
const popupPatience = 2 * time.Second

// Guest is another program at work in the session's pages. Its methods may run on the
// connection's reader and under the session's mutex: they must not block or call the session.
type Guest interface {
	// PagesChanged says that the session has a new page.
	PagesChanged()
	// PausesPopups reports whether the guest resumes new pages itself.
	PausesPopups() bool
	// DownloadBegan hands over a download. outcome waits for it, and returns its file, or "" if it has failed.
	DownloadBegan(page *Page, e *browser.EventDownloadWillBegin, outcome func(context.Context) string)
}

type guests struct {
	mu       sync.Mutex // guards the fields below; nothing is called while it is held
	present  map[Guest]struct{}
	features map[reflect.Type]any
	contexts int
}

func (g *guests) list() []Guest {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Keys(g.present))
}

func (g *guests) pagesChanged() {
	for _, guest := range g.list() {
		guest.PagesChanged()
	}
}

// WakeGuests has the guests look at the session's pages again.
func (s *Session) WakeGuests() { s.guests.pagesChanged() }

// Admit tells the guest what happens in the session, until leave is called.
func (s *Session) Admit(guest Guest) (leave func()) {
	g := &s.guests
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.present == nil {
		g.present = map[Guest]struct{}{}
	}
	g.present[guest] = struct{}{}
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.present, guest)
	}
}

// Feature returns the session's one value of type T, which starts as T's zero
// value. It is where a feature outside this package keeps its state.
func Feature[T any](s *Session) *T {
	g, key := &s.guests, reflect.TypeFor[T]()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.features == nil {
		g.features = map[reflect.Type]any{}
	}
	if g.features[key] == nil {
		g.features[key] = new(T)
	}
	return g.features[key].(*T)
}

// Done is closed when the session has ended.
func (s *Session) Done() <-chan struct{} { return s.closed }

// Environment describes the session's client.
func (s *Session) Environment() wire.Environment { return s.environment }

// OwnsClipboard reports whether it was this session that filled the browser's one clipboard last.
func (s *Session) OwnsClipboard() bool { return s.common.Load().copier.Load() == s }

// GuestCopies records that a guest is about to copy. If that may come to nothing,
// the clipboard could hold either session's text afterwards, so neither may paste.
func (s *Session) GuestCopies(surely bool) {
	switch copier := &s.common.Load().copier; {
	case surely:
		copier.Store(s)
	case !s.OwnsClipboard():
		copier.Store(nil)
	}
}

// popupHold is the pause in which a popup waits for a guest.
type popupHold struct {
	mu       sync.Mutex // held while the commands that end the pause are posted, which keeps their order
	held     bool
	noOpener bool
}

// resume lets a new page run. A popup starts to load at once, so a guest gets a moment to prepare it.
func (r *realm) resume(t *tab.Tab, info *target.Info) {
	s := r.owner()
	if s == nil || info.OpenerID == "" || !r.context.PausesPages() || !slices.ContainsFunc(s.guests.list(), Guest.PausesPopups) {
		t.Resume()
		return
	}
	hold := tab.Feature[popupHold](t)
	hold.mu.Lock()
	defer hold.mu.Unlock()
	hold.held, hold.noOpener = true, !info.CanAccessOpener
	time.AfterFunc(popupPatience, func() {
		hold.mu.Lock()
		defer hold.mu.Unlock()
		hold.held = false
		t.Resume() // resuming twice does no harm
	})
}

// LetLoad ends a popup's pause, for a guest that has sent its set-up and its own Runtime.runIfWaitingForDebugger.
func (p *Page) LetLoad() {
	hold := tab.Feature[popupHold](p.Tab)
	hold.mu.Lock()
	defer hold.mu.Unlock()
	if !hold.held {
		return
	}
	hold.held = false
	p.Tab.Resume()
	// A popup without an opener gets its renderer only as it loads, and that reads our commands
	// before the guest's. Paused again, it reads on until the guest's own resume.
	if hold.noOpener {
		cdp.Post(p.Tab.Session(), page.WaitForDebugger, cdptypes.Empty{})
	}
}

func (s *Session) shareDownload(from *Page, e *browser.EventDownloadWillBegin, d *download) {
	outcome := func(ctx context.Context) string {
		select {
		case <-d.over:
			return d.Path // written before over is closed
		case <-ctx.Done():
			return ""
		}
	}
	for _, guest := range s.guests.list() {
		guest.DownloadBegan(from, e, outcome)
	}
}

// Browser returns the own CDP session of the session's browser, which it launches if need be.
func (s *Session) Browser(ctx context.Context) (root *cdp.Session, err error) {
	err = s.whileSettingUp(ctx, func() error {
		root = s.lease.Browser.Root()
		return nil
	})
	return root, err
}

// Contexts returns the ids of the session's contexts by name. The main one, which is made
// if need be, has the name "", and if it is the profile itself, also the id "".
func (s *Session) Contexts(ctx context.Context) (map[string]cdptypes.BrowserContextID, error) {
	ids := map[string]cdptypes.BrowserContextID{}
	return ids, s.whileSettingUp(ctx, func() error {
		_, err := s.findRealm(ctx, "")
		for name, r := range s.realms {
			ids[name] = r.context.ID
		}
		return err
	})
}

// NewContext makes an empty isolated context, under a name of its own choice.
func (s *Session) NewContext(ctx context.Context) (id cdptypes.BrowserContextID, err error) {
	err = s.whileSettingUp(ctx, func() error {
		name := s.guests.nextContextName()
		for s.realms[name] != nil {
			name = s.guests.nextContextName()
		}
		r, err := s.findRealm(ctx, name)
		if err == nil {
			id = r.context.ID
		}
		return err
	})
	return id, err
}

func (g *guests) nextContextName() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.contexts++
	return fmt.Sprintf("cdp-%d", g.contexts)
}

// DisposeContext closes an isolated context's pages and drops its data.
func (s *Session) DisposeContext(ctx context.Context, name string) error {
	return s.whileSettingUp(ctx, func() error {
		if r := s.realms[name]; r != nil && name != "" {
			r.context.Dispose()
			delete(s.realms, name)
		}
		return nil
	})
}
