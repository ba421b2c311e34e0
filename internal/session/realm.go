package session

import (
	"context"
	"errors"
	"sync"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/session/logins"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/tab/screencast"
	"cdmcp-mux/upstream"
)

// realm is one BrowserContext and whose it is. Every page that opens in it is that session's.
type realm struct {
	context *upstream.Context
	// What it has been given of the profile's, before it is used.
	seeded []logins.Origin
	copied []logins.Cookie
	// showBlank readies a spare's tab for use.
	showBlank func(context.Context) error

	mu       sync.Mutex // guards the fields below; the connection's reader takes it
	session  *Session   // nil while the realm is a spare
	name     string     // its isolatedContext
	settings tab.Settings
	blank    *tab.Tab // a spare's tab, until it is used
	opening  int      // pages that we have asked for and not yet been given
}

func newRealm(b *upstream.Browser, proxy string) (*realm, error) {
	r := new(realm)
	var err error
	if r.context, err = b.NewContext(r, proxy); err != nil {
		return nil, err
	}
	return r, nil
}

func profileRealm(b *upstream.Browser) *realm {
	r := new(realm)
	r.context = b.ShareProfile(r)
	return r
}

func (r *realm) assign(s *Session, name string, settings tab.Settings) {
	r.mu.Lock()
	r.session, r.name, r.settings = s, name, settings
	r.mu.Unlock()
	r.context.SaveDownloadsIn(s.scratch)
}

// newPage opens a blank page for the realm's session.
func (r *realm) newPage() (*Page, error) {
	r.mu.Lock()
	blank := r.blank
	r.blank = nil
	r.mu.Unlock()
	if blank != nil && blank.Session().Err() == nil {
		blank.Configure(r.settings, nil)
		return r.owner().claim(blank, r.name, true)
	}
	return r.ask(r.context.NewPage)
}

// ask returns the page that open brings, which is then no news to the client.
func (r *realm) ask(open func() (target.ID, error)) (*Page, error) {
	r.countOpening(1)
	defer r.countOpening(-1)
	id, err := open()
	if err != nil {
		return nil, err
	}
	s := r.owner()
	page := s.pageOf(id)
	if page == nil {
		return nil, errors.New("the page closed as it opened. Try again")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	page.announced = true
	return page, nil
}

func (r *realm) countOpening(more int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.opening += more
}

// PageOpened implements upstream.Owner.
func (r *realm) PageOpened(cdpSession *cdp.Session, info *target.Info) {
	info.BrowserContextID = r.context.ID // commands know the profile's context by no id
	t := tab.New(cdpSession, info)
	defer r.resume(t, info) // a paused popup would stop its opener, even if it is to be closed
	r.mu.Lock()
	s, askedFor := r.session, r.opening > 0 && info.OpenerID == ""
	if s == nil {
		r.blank = t
	}
	r.mu.Unlock()
	if s == nil {
		return
	}
	opened, err := s.claim(t, r.name, askedFor)
	if err != nil && askedFor {
		cdpSession.Detach() // it may be the person's
		return
	} else if err != nil {
		s.Note("a popup was closed: " + err.Error() + ".")
		cdp.Post(cdpSession.Root(), target.CloseTarget, target.CloseTargetParams{TargetID: info.TargetID})
		return
	}
	var opener *tab.Tab
	if page := s.pageOf(info.OpenerID); page != nil {
		opener = page.Tab
		opened.opener.Store(page.family())
	}
	t.Configure(r.settings, opener)
	if s.Options.Launch.IsRunning() { // where it may stand behind the person's tabs
		tab.Feature[screencast.Slot](t).KeepDrawing(cdpSession)
	}
	if !r.context.PausesPages() || askedFor && info.URL != "about:blank" {
		t.CatchUp()
	}
}

func (r *realm) owner() *Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.session
}

// DownloadBegan implements upstream.Owner.
func (r *realm) DownloadBegan(e *browser.EventDownloadWillBegin) {
	if s := r.owner(); s != nil {
		s.downloadBegan(e)
	}
}

// DownloadProgressed implements upstream.Owner.
func (r *realm) DownloadProgressed(e *browser.EventDownloadProgress) {
	if s := r.owner(); s != nil {
		s.downloadProgressed(e)
	}
}
