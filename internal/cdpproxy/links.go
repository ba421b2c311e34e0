package cdpproxy

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/cdproto/tracing"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/session"
)

// The kinds of target that we tell apart.
const (
	browserKind = "browser"
	tabKind     = "tab"
	pageKind    = "page"
)

const maxLinks = 4096

var errNoSession = &cdproto.Error{Code: codeNoSession, Message: "Session with given id not found."}

// link is one CDP session as the consumer sees it. Those of the browser and of tabs exist only here.
type link struct {
	id     target.SessionID
	kind   string
	target target.ID
	parent *link
	page   *session.Page // the one that it is part of; nil for the browser's
	real   *cdp.Session  // nil for the browser's and a tab's
	via    *cdp.Session  // the one from which real was attached

	// consumer.mu guards the fields below.
	pending    map[*command]func() // each with the function that forgets it
	discovers  target.Filter       // nil while that is off
	attaches   target.Filter       // likewise
	waits      bool                // it has asked for new targets to be paused
	introduced map[target.ID]bool  // the targets to which it has been attached automatically
	trace      *trace
}

// inProfile reports whether the link's page shares its storage with the person and other sessions.
func (l *link) inProfile() bool { return l.page != nil && l.page.Tab.InProfile() }

// inTab reports whether the link has come from a tab's, as Puppeteer's lasting ones do.
func (l *link) inTab() bool { return l != nil && (l.kind == tabKind || l.parent.inTab()) }

// attachment is the Target.attachToTarget that is under way. There is one at most, since it needs the turn.
type attachment struct {
	target  target.ID
	parent  *link
	page    *session.Page
	waiting bool
}

// attach gives the consumer a CDP session of a page or of a part of one.
func (c *consumer) attach(ctx context.Context, a attachment) (target.SessionID, error) {
	if err := c.beginAttaching(&a); err != nil {
		return "", err
	}
	defer func() { _ = c.beginAttaching(nil) }() // nothing is refused for nil
	attached, err := cdp.Call(ctx, c.browser, target.AttachToTarget, target.AttachToTargetParams{TargetID: a.target, Flatten: new(true)})
	return attached.SessionID, err
}

var errTooManyLinks = fmt.Errorf("this connection has %d CDP sessions, which is its limit. Detach from some", maxLinks)

func (c *consumer) beginAttaching(a *attachment) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a != nil && len(c.links) >= maxLinks {
		return errTooManyLinks
	}
	c.attaching = a
	return nil
}

// attachImagined gives the consumer a CDP session of the browser or of a tab.
func (c *consumer) attachImagined(parent *link, info *target.Info, page *session.Page) (target.SessionID, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.links) >= maxLinks {
		return "", errTooManyLinks
	}
	l := &link{id: target.SessionID(rand.Text()), kind: info.Type, target: info.TargetID, parent: parent, page: page}
	c.links[l.id] = l
	c.emit(parent, target.AttachedToTarget.Method, target.EventAttachedToTarget{SessionID: l.id, TargetInfo: info})
	return l.id, nil
}

// adopt starts to relay a CDP session that Chrome has just announced. The caller holds c.mu.
func (c *consumer) adopt(via *cdp.Session, parent *link, page *session.Page, e *target.EventAttachedToTarget) {
	l := &link{id: e.SessionID, kind: e.TargetInfo.Type, target: e.TargetInfo.TargetID, parent: parent, page: page, real: via.Child(e.SessionID), via: via}
	c.links[l.id] = l
	if l.kind == pageKind && !c.endpoint.options.Analyst { // a client looks and aims in ways that we cannot tell from any script
		l.real.AfterEnd(page.Tab.StartHidingOverlay())
	}
	l.real.Handle(func(event cdp.Event) { c.pageEvent(l, event) })
	c.emit(parent, target.AttachedToTarget.Method, e)
}

// pageEvent runs on the connection's reader.
func (c *consumer) pageEvent(l *link, event cdp.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.links[l.id] != l:
	case event.Method == target.AttachedToTarget.Method:
		cdp.On(event, target.AttachedToTarget, func(e *target.EventAttachedToTarget) { c.adopt(l.real, l, l.page, e) })
	case event.Method == target.DetachedFromTarget.Method:
		cdp.On(event, target.DetachedFromTarget, c.detached)
	case strings.HasPrefix(event.Method, "Tracing."):
		cdp.On(event, tracing.TracingComplete, func(e *tracing.EventTracingComplete) { c.traceEnded(l, e) })
	default:
		c.send(&message{SessionID: l.id, Method: event.Method, Params: event.Params})
	}
}

// detached hears of a session that Chrome has ended. The caller holds c.mu.
func (c *consumer) detached(e *target.EventDetachedFromTarget) {
	if l := c.links[e.SessionID]; l != nil && l != c.root {
		c.unlink(l)
	}
}

// detachAll ends the chosen links. The caller holds c.mu.
func (c *consumer) detachAll(chosen func(*link) bool) {
	for _, l := range c.links {
		if !chosen(l) {
			continue
		}
		c.unlink(l)
		if l.real != nil {
			cdp.Post(l.via, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: l.id})
		}
	}
	if c.life.Err() != nil {
		c.forgetPending(c.root)
	}
}

// unlink forgets a link and those under it, and tells the consumer. The caller holds c.mu.
func (c *consumer) unlink(l *link) {
	delete(c.links, l.id)
	c.detachAll(func(child *link) bool { return child.parent == l })
	c.forgetPending(l)
	if l.trace != nil {
		l.real.AfterEnd(l.trace.release) // Chrome stops tracing as it detaches
	}
	if l.kind == pageKind {
		l.real.AfterEnd(func() {
			ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
			defer cancel()
			if t := l.page.Tab; t.Session().Err() == nil {
				_ = t.RestoreEmulation(ctx) // fails only with the page
			}
		})
	}
	c.emit(l.parent, target.DetachedFromTarget.Method, struct {
		SessionID target.SessionID `json:"sessionId"`
		TargetID  target.ID        `json:"targetId"` // deprecated, and Playwright depends on it
	}{l.id, l.target})
}

func (c *consumer) forgetPending(l *link) {
	for _, forget := range l.pending {
		forget()
		c.inFlight.Add(-1)
	}
	l.pending = nil
}
