package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/wire"
)

// guard holds a page's own requests to the site rules and URL patterns. A page
// for which there are none is left alone, as each paused request costs a round trip.
func (s *Session) guard(page *Page) {
	needed := !s.patterns.IsEmpty() || s.Options.Sites == config.AskForSites || s.host.rules.BarsAny() || s.host.reserved.Load() != nil
	if !needed || s.forPerson || page.guarded.Swap(true) {
		return
	}
	page.Tab.Guard(&tab.Interceptor{Pattern: "*", DocumentsOnly: s.patterns.IsEmpty(), Decide: func(ctx context.Context, at *cdp.Session, paused *fetch.EventRequestPaused) bool {
		reason := s.refuse(ctx, page, paused)
		if reason != "" {
			cdp.Post(at, fetch.FailRequest, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: reason})
		}
		return reason != ""
	}})
}

// refuse returns how a request is to fail, or "" to let it pass.
func (s *Session) refuse(ctx context.Context, page *Page, paused *fetch.EventRequestPaused) network.ErrorReason {
	url, t := paused.Request.URL, page.Tab
	switch {
	case paused.ResourceType != network.ResourceTypeDocument:
		if s.patterns.Check(url) != nil {
			return network.ErrorReasonBlockedByClient
		}
	case s.Ejected() && s.patterns.Check(url) == nil && !s.host.isReserved(url):
	case s.isHandedOff(page) && isUnanswered(s.Bars(url)): // a sign-in passes through sites that the agent needs no right to
	case string(paused.FrameID) != string(t.Target): // not held, or the page around it would not finish loading
		if err := s.ask(url); err != nil {
			s.Note(fmt.Sprintf("a frame in page %d was not loaded: %v.", page.ID, err))
			return network.ErrorReasonBlockedByClient
		}
	default:
		release := t.HoldNavigation()
		err := s.CheckSite(ctx, url)
		if err != nil {
			err = fmt.Errorf("page %d was kept from going to %s: %w", page.ID, text.URL(url), err)
		}
		if told := release(err); err != nil && !told {
			s.Note(err.Error() + ".")
		}
		if err != nil {
			return network.ErrorReasonAborted // which leaves the page as it is
		}
	}
	return ""
}

// isHandedOff covers a page's openers and popups too, which take part in its sign-in. The agent still drives the others.
func (s *Session) isHandedOff(page *Page) bool {
	handOffs := s.Oversight().HandOffs
	return len(handOffs) > 0 && slices.ContainsFunc(s.Peek().Entries, func(e Entry) bool {
		return e.Page.family() == page.family() && slices.ContainsFunc(handOffs, func(h wire.HandOff) bool { return h.Page == e.ID })
	})
}

// family is the same for a page and its popups.
func (p *Page) family() int64 { return cmp.Or(p.opener.Load(), int64(p.ID)) }
