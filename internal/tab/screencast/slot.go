package screencast

import (
	"cmp"
	"sync"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"cdmcp-mux/internal/browser/cdp"
)

// Slot is a tab's one screencast, which Chrome gives to a live view or to an MP4, and not to both. The MP4 wins.
// Nothing here waits, since a page that hangs would not answer.
type Slot struct {
	mu    sync.Mutex // guards the fields below, and keeps the commands in order
	live  *page.StartScreencastParams
	idle  *page.StartScreencastParams
	taken bool
	rests bool
}

// SetLive restarts the live view, or with nil ends it. While an MP4 is being recorded, the change is deferred.
func (s *Slot) SetLive(tab *cdp.Session, live *page.StartScreencastParams) {
	s.change(tab, func() { s.live = live })
}

// KeepDrawing runs a tiny screencast whenever the slot is free. Without a screencast, Chrome draws a background tab
// only once a second, which stalls clicks and screenshots.
func (s *Slot) KeepDrawing(tab *cdp.Session) {
	s.change(tab, func() { s.idle = &page.StartScreencastParams{MaxWidth: 16, MaxHeight: 16} })
}

// Rest pauses or resumes the screencast of KeepDrawing.
func (s *Slot) Rest(tab *cdp.Session, rests bool) { s.change(tab, func() { s.rests = rests }) }

// Taken reports whether an MP4 is being recorded, so that the live view gets no frames.
func (s *Slot) Taken() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.taken
}

func (s *Slot) setTaken(tab *cdp.Session, taken bool) { s.change(tab, func() { s.taken = taken }) }

func (s *Slot) change(tab *cdp.Session, apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running() != nil {
		cdp.Post(tab, page.StopScreencast, cdptypes.Empty{})
	}
	apply()
	if params := s.running(); params != nil {
		cdp.Post(tab, page.StartScreencast, *params)
	}
}

func (s *Slot) running() *page.StartScreencastParams {
	if s.taken || s.rests && s.live == nil {
		return nil
	}
	return cmp.Or(s.live, s.idle)
}
