package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/config"
)

var errNotShared = errors.New("the user's own tabs are only for a session with --storage=shared")

// PersonsTab is a tab that no session has.
type PersonsTab struct {
	Target     target.ID
	Title, URL string
}

// PersonsTabs lists the tabs that the session could borrow, or ask for.
func (s *Session) PersonsTabs(ctx context.Context) (tabs []PersonsTab, err error) {
	if s.Options.Storage != config.Shared {
		return nil, errNotShared
	}
	if _, err := s.realm(ctx, ""); err != nil {
		return nil, err
	}
	pages, err := s.common.Load().browser.PersonsPages(ctx)
	for _, info := range pages {
		if refusal := s.Bars(info.URL); refusal == nil || isUnanswered(refusal) {
			tabs = append(tabs, PersonsTab{info.TargetID, info.Title, info.URL})
		}
	}
	return tabs, err
}

// Borrow makes one of the person's tabs the session's, until it is given back or the session ends.
func (s *Session) Borrow(ctx context.Context, wanted PersonsTab) (*Page, error) {
	if err := s.CheckURL(ctx, wanted.URL); err != nil {
		return nil, err
	}
	if len(s.Peek().Entries) >= MaxPages {
		return nil, errTooManyPages
	}
	r, err := s.realm(ctx, "")
	if err != nil {
		return nil, err
	}
	page, err := r.ask(func() (target.ID, error) { return wanted.Target, r.context.Borrow(wanted.Target) })
	if err == nil {
		page.Borrowed.Store(true)
	}
	return page, err
}

// GiveToPerson lets go of a page, which stays open and outlives the session.
func (s *Session) GiveToPerson(ctx context.Context, page *Page) error {
	if page.Tab.Context != "" {
		return fmt.Errorf("page %d lives in a context that ends with this session. Only pages with --storage=shared can be given to the user", page.ID)
	}
	s.undecorate(Entry{Page: page})
	page.Tab.Session().Detach()
	select {
	case <-page.Tab.Session().Done():
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Session) leavePagesToPerson() {
	ctx, cancel := context.WithTimeout(context.Background(), closePatience)
	defer cancel()
	for _, entry := range s.Peek().Entries {
		if s.staysForPerson(entry.Page) {
			_ = s.GiveToPerson(ctx, entry.Page) // fails only with the browser
		}
	}
}
