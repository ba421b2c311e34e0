package session

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/ownership"
)

// MaxPages bounds the pages of one session, and its named contexts.
const MaxPages = 100

var errTooManyPages = fmt.Errorf("this session has %d pages, which is its limit. Close some with close_page", MaxPages)

// Page is a tab under its session's id.
type Page struct {
	ID  int
	Tab *tab.Tab
	// Context is the name of its isolatedContext, or "".
	Context string
	// Borrowed says that it is the person's, and goes back to them.
	Borrowed atomic.Bool

	opener    atomic.Int64 // for a popup, the id of the first page in its line of openers
	guarded   atomic.Bool
	announced bool // guarded by Session.mu
}

// Listing is a session's pages at one moment.
type Listing = ownership.Listing[*Page]

// Entry is one page of a Listing.
type Entry = ownership.Entry[*Page]

// NewPage opens a blank page in the named context, and launches the browser if need be.
func (s *Session) NewPage(ctx context.Context, contextName string) (*Page, error) {
	if len(s.Peek().Entries) >= MaxPages {
		return nil, errTooManyPages
	}
	r, err := s.realm(ctx, contextName)
	if err != nil {
		return nil, err
	}
	return r.newPage()
}

// claim enters a tab in the page table. The client is told later of one that it has not asked for.
func (s *Session) claim(t *tab.Tab, contextName string, askedFor bool) (page *Page, err error) {
	if contextName == "" {
		s.visited.follow(t)
	}
	defer func() { // once the mutex is free
		if err == nil {
			s.guard(page)
			s.startDecorating(page)
			s.reportCrashes(page)
			s.changed()
		}
	}()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.pages.Peek().Entries) >= MaxPages {
		return nil, errTooManyPages
	}
	page = &Page{Tab: t, Context: contextName, announced: askedFor}
	if page.ID, err = s.pages.Claim(string(t.Target), page); err != nil {
		return nil, err
	}
	t.Session().AfterEnd(func() {
		s.sweep()
		s.changed()
	})
	s.guests.pagesChanged()
	return page, nil
}

func (s *Session) reportCrashes(page *Page) {
	page.Tab.Follow(tab.Follower{Event: func(from *cdp.Session, event cdp.Event) {
		if event.Method == inspector.TargetCrashed.Method && from == page.Tab.Session() {
			s.Note(fmt.Sprintf("page %d has crashed, and what was in it is lost.", page.ID))
		}
	}})
}

// sweep forgets the pages that have closed. Lookups call it too, so that none returns a page known to be gone.
func (s *Session) sweep() {
	for _, entry := range s.pages.Peek().Entries {
		t := entry.Page.Tab
		ended := t.Session().Err()
		if ended == nil {
			continue
		}
		url := t.URL()
		s.mu.Lock()
		if s.pages.Release(entry.ID) && errors.Is(ended, cdp.ErrDisconnected) && len(s.lostURLs) < MaxPages {
			s.lostURLs = append(s.lostURLs, text.URL(url))
		}
		s.mu.Unlock()
	}
}

func (s *Session) pageOf(id target.ID) *Page {
	for _, entry := range s.pages.Peek().Entries {
		if entry.Page.Tab.Target == id {
			return entry.Page
		}
	}
	return nil
}

// Page returns the page with this id, or for nil the selected one. A session without pages gets a blank one.
func (s *Session) Page(ctx context.Context, id *int) (*Page, error) {
	entry, err := s.lookUp(id)
	// Prompts written for a browser that starts with one page name it before they have listed it.
	if errors.Is(err, ownership.ErrNoPages) || err != nil && id != nil && *id == 1 && s.pages.IsNew() {
		if _, err = s.List(ctx); err == nil {
			entry, err = s.lookUp(id)
		}
	}
	if err != nil {
		return nil, err
	}
	s.Log.Debug("page id rewritten", "pageId", entry.ID, "target", entry.Target)
	return entry.Page, nil
}

func (s *Session) lookUp(id *int) (Entry, error) {
	s.sweep()
	s.mu.Lock() // a page that is being claimed gets its id under it
	defer s.mu.Unlock()
	if id == nil {
		return s.pages.Selected()
	}
	return s.pages.Resolve(*id)
}

// Select makes the page with this id the one that calls without an id act on.
func (s *Session) Select(id int) { s.pages.Select(id) }

// List returns the pages for the client to read. A session without any gets a blank one.
func (s *Session) List(ctx context.Context) (Listing, error) {
	if len(s.Peek().Entries) == 0 {
		if _, err := s.NewPage(ctx, ""); err != nil {
			return Listing{}, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pages.List(), nil
}

// Peek returns the pages and changes nothing.
func (s *Session) Peek() Listing {
	s.sweep()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pages.Peek()
}
