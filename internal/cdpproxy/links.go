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

const maxProxySessions = 4096

var errNoSession = &cdproto.Error{Code: codeNoSession, Message: "Session with given id not found."}

// proxySession is one CDP session as the consumer sees it. Those of the browser and of tabs exist only here.
type proxySession struct {
	id     target.SessionID
	kind   string
	target target.ID
	parent *proxySession
	page   *session.Page // the one that it is part of; nil for the browser's
	real   *cdp.Session  // nil for the browser's and a tab's
	via    *cdp.Session  // the one from which real was attached

	// consumer.mu guards the fields below.
	pending         map[*command]func() // each with the function that forgets it
	discoverFilter  target.Filter       // nil while that is off
	attachFilter    target.Filter       // likewise
	waitForDebugger bool                // it has asked for new targets to be paused
	autoAttached    map[target.ID]bool  // the targets to which it has been attached automatically
	trace           *trace
}

// inProfile reports whether the link's page shares its storage with the person and other sessions.
func (ps *proxySession) inProfile() bool { return ps.page != nil && ps.page.Tab.InProfile() }

// inTab reports whether the link has come from a tab's, as Puppeteer's lasting ones do.
func (ps *proxySession) inTab() bool { return ps != nil && (ps.kind == tabKind || ps.parent.inTab()) }

// attachment is the Target.attachToTarget that is under way. There is one at most, since it needs the turn.
type attachment struct {
	target  target.ID
	parent  *proxySession
	page    *session.Page
	waiting bool
}

// attach gives the consumer a CDP session of a page or of a part of one.
func (c *client) attach(ctx context.Context, a attachment) (target.SessionID, error) {
	if err := c.beginAttaching(&a); err != nil {
		return "", err
	}
	defer func() { _ = c.beginAttaching(nil) }() // nothing is refused for nil
	attached, err := cdp.Call(ctx, c.browser, target.AttachToTarget, target.AttachToTargetParams{TargetID: a.target, Flatten: new(true)})
	return attached.SessionID, err
}

var errTooManySessions = fmt.Errorf("this connection has %d CDP sessions, which is its limit. Detach from some", maxProxySessions)

func (c *client) beginAttaching(a *attachment) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a != nil && len(c.proxySessions) >= maxProxySessions {
		return errTooManySessions
	}
	c.attaching = a
	return nil
}

// attachSynthetic gives the consumer a CDP session of the browser or of a tab.
func (c *client) attachSynthetic(parent *proxySession, info *target.Info, page *session.Page) (target.SessionID, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.proxySessions) >= maxProxySessions {
		return "", errTooManySessions
	}
	ps := &proxySession{id: target.SessionID(rand.Text()), kind: info.Type, target: info.TargetID, parent: parent, page: page}
	c.proxySessions[ps.id] = ps
	c.emit(parent, target.AttachedToTarget.Method, target.EventAttachedToTarget{SessionID: ps.id, TargetInfo: info})
	return ps.id, nil
}

// adopt starts to relay a CDP session that Chrome has just announced. The caller holds c.mu.
func (c *client) adopt(via *cdp.Session, parent *proxySession, page *session.Page, e *target.EventAttachedToTarget) {
	ps := &proxySession{id: e.SessionID, kind: e.TargetInfo.Type, target: e.TargetInfo.TargetID, parent: parent, page: page, real: via.Child(e.SessionID), via: via}
	c.proxySessions[ps.id] = ps
	if ps.kind == pageKind && !c.endpoint.options.ForAnalysis { // a client looks and aims in ways that we cannot tell from any script
		ps.real.AfterEnd(page.Tab.StartHidingOverlay())
	}
	ps.real.Handle(func(event cdp.Event) { c.pageEvent(ps, event) })
	c.emit(parent, target.AttachedToTarget.Method, e)
}

// pageEvent runs on the connection's reader.
func (c *client) pageEvent(ps *proxySession, event cdp.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.proxySessions[ps.id] != ps:
	case event.Method == target.AttachedToTarget.Method:
		cdp.On(event, target.AttachedToTarget, func(e *target.EventAttachedToTarget) { c.adopt(ps.real, ps, ps.page, e) })
	case event.Method == target.DetachedFromTarget.Method:
		cdp.On(event, target.DetachedFromTarget, c.detached)
	case strings.HasPrefix(event.Method, "Tracing."):
		cdp.On(event, tracing.TracingComplete, func(e *tracing.EventTracingComplete) { c.traceEnded(ps, e) })
	default:
		c.send(&message{SessionID: ps.id, Method: event.Method, Params: event.Params})
	}
}

// detached hears of a session that Chrome has ended. The caller holds c.mu.
func (c *client) detached(e *target.EventDetachedFromTarget) {
	if ps := c.proxySessions[e.SessionID]; ps != nil && ps != c.root {
		c.removeSession(ps)
	}
}

// detachAll ends the chosen links. The caller holds c.mu.
func (c *client) detachAll(chosen func(*proxySession) bool) {
	for _, ps := range c.proxySessions {
		if !chosen(ps) {
			continue
		}
		c.removeSession(ps)
		if ps.real != nil {
			cdp.Post(ps.via, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: ps.id})
		}
	}
	if c.life.Err() != nil {
		c.forgetPending(c.root)
	}
}

// removeSession forgets a link and those under it, and tells the consumer. The caller holds c.mu.
func (c *client) removeSession(ps *proxySession) {
	delete(c.proxySessions, ps.id)
	c.detachAll(func(child *proxySession) bool { return child.parent == ps })
	c.forgetPending(ps)
	if ps.trace != nil {
		ps.real.AfterEnd(ps.trace.release) // Chrome stops tracing as it detaches
	}
	if ps.kind == pageKind {
		ps.real.AfterEnd(func() {
			ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
			defer cancel()
			if t := ps.page.Tab; t.Session().Err() == nil {
				_ = t.RestoreEmulation(ctx) // fails only with the page
			}
		})
	}
	c.emit(ps.parent, target.DetachedFromTarget.Method, struct {
		SessionID target.SessionID `json:"sessionId"`
		TargetID  target.ID        `json:"targetId"` // deprecated, and Playwright depends on it
	}{ps.id, ps.target})
}

func (c *client) forgetPending(ps *proxySession) {
	for _, forget := range ps.pending {
		forget()
		c.inFlight.Add(-1)
	}
	ps.pending = nil
}
