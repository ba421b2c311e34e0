package session

import (
	"context"
	"sync"
	"time"
)

// undecoratePatience is short, because what a frozen page still wears goes by itself.
const undecoratePatience = 500 * time.Millisecond

func (s *Session) startDecorating(page *Page) {
	if s.decorate != nil && !s.forPerson && !s.common.Load().browser.Headless() {
		go s.decorate(s.host, s, page)
	}
}

// undecorate is for pages that may outlive their place in the session.
func (s *Session) undecorate(entries ...Entry) {
	ctx, cancel := context.WithTimeout(context.Background(), undecoratePatience)
	defer cancel()
	var hiding sync.WaitGroup
	for _, entry := range entries {
		if t := entry.Page.Tab; t.Context == "" {
			hiding.Go(func() { t.HideOverlay(ctx) })
		}
	}
	hiding.Wait()
}
