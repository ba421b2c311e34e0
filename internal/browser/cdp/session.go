package cdp

import (
	"context"
	"sync/atomic"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/base/wait"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// Session is one CDP session: the browser's own, a page's, or a frame's.
type Session struct {
	conn    *Conn
	id      target.SessionID
	life    context.Context // its cause is ErrDetached or ErrDisconnected
	end     context.CancelCauseFunc
	handler atomic.Pointer[func(Event)]
}

func newSession(parent context.Context, conn *Conn, id target.SessionID) *Session {
	s := &Session{conn: conn, id: id}
	s.life, s.end = context.WithCancelCause(parent)
	return s
}

// Child starts routing for a session that s has attached to. The child ends with s at the latest.
// Call it from the handler of Target.attachedToTarget, so that no event is lost.
func (s *Session) Child(id target.SessionID) *Session {
	c := s.conn
	child := newSession(s.life, c, id)
	c.mu.Lock()
	c.sessions[id] = child
	c.mu.Unlock()
	child.AfterEnd(func() {
		c.mu.Lock()
		delete(c.sessions, id)
		c.mu.Unlock()
	})
	return child
}

// Detach asks Chrome to end a session that was attached from the root. The page stays open.
func (s *Session) Detach() {
	Post(s.Root(), target.DetachFromTarget, target.DetachFromTargetParams{SessionID: s.id})
}

// Root is the session of the browser that s belongs to.
func (s *Session) Root() *Session { return s.conn.root }

// Done is closed when the session has ended.
func (s *Session) Done() <-chan struct{} { return s.life.Done() }

// Err says why the session ended, and is nil until then.
func (s *Session) Err() error { return context.Cause(s.life) }

// Wait returns once the session has ended, or with an error if ctx ends first.
func (s *Session) Wait(ctx context.Context) error { return wait.For(ctx, s.Done()) }

// Bound returns a child of ctx that also ends with the session, for the same cause.
func (s *Session) Bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	forget := s.AfterEnd(func() { cancel(s.Err()) })
	return ctx, func() {
		forget()
		cancel(nil)
	}
}

// AfterEnd runs f in a goroutine of its own once the session has ended, unless forget is called first.
func (s *Session) AfterEnd(f func()) (forget func() bool) {
	return context.AfterFunc(s.life, safe.Func(f))
}

// Handle sets the session's event handler. It runs on the CDP reader, so it sees every event that precedes a reply before that reply is returned.
// It must not block: it may Post commands, but never wait for one.
func (s *Session) Handle(handler func(Event)) { s.handler.Store(&handler) }

func (s *Session) deliver(event Event) {
	if handler := s.handler.Load(); handler != nil {
		(*handler)(event)
	}
}

// Event is a protocol event whose parameters are still encoded.
type Event struct {
	Method string
	Params jsonv2.Value
}

// On calls f if the event is of the given kind. An event that does not decode (the protocol has changed) is skipped.
func On[E any](event Event, kind cdptypes.Event[E], f func(*E)) {
	if event.Method != kind.Method {
		return
	}
	if params, err := Decode[E](event.Params); err == nil {
		f(&params)
	}
}

// Decode reads protocol JSON. Lone surrogates in page text become U+FFFD.
func Decode[T any](encoded []byte) (T, error) {
	var value T
	err := jsonv2.Unmarshal(encoded, &value, chromedp.DefaultUnmarshalOptions)
	return value, err
}
