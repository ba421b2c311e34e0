package cdp

import (
	"context"
	"errors"
	"fmt"

	"github.com/chromedp/cdproto"
	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/chromedp"
)

// Error is Chrome's error response to a command.
type Error struct {
	Method  string
	Message string
}

func (e *Error) Error() string { return e.Method + ": " + e.Message }

// Refused reports whether err is an error response from Chrome, as opposed to a timeout or a lost session.
func Refused(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

// Call sends a command and waits for its result.
func Call[P, R any](ctx context.Context, s *Session, command cdptypes.Command[P, R], params P) (R, error) {
	return Start(s, command, params).Wait(ctx)
}

// Do is Call that discards the result.
func Do[P, R any](ctx context.Context, s *Session, command cdptypes.Command[P, R], params P) error {
	return Start(s, command, params).Err(ctx)
}

// Post sends a command and ignores its reply. It never blocks.
func Post[P, R any](s *Session, command cdptypes.Command[P, R], params P) {
	_, _ = s.conn.send(s, command.Method, params, nil)
}

// Start sends a command without waiting, so that several share one round trip.
// Chrome receives commands in the order in which they were started.
func Start[P, R any](s *Session, command cdptypes.Command[P, R], params P) *Reply[R] {
	r := &Reply[R]{session: s, method: command.Method, message: make(chan *cdproto.Message, 1)}
	r.id, r.sendErr = s.conn.send(s, command.Method, params, func(msg *cdproto.Message) { r.message <- msg }) // buffered, and sent to once
	return r
}

// Reply is the future result of a command. Call one of Wait, Err or Drop, or it may leak: Chrome never replies for a closed page.
type Reply[R any] struct {
	session *Session
	method  string
	id      int64
	sendErr error
	message chan *cdproto.Message
}

// Wait blocks until the result arrives, ctx ends or the session ends.
func (r *Reply[R]) Wait(ctx context.Context) (result R, err error) {
	msg, err := r.receive(ctx)
	if err != nil {
		return result, err
	}
	if result, err = Decode[R](msg.Result); err != nil {
		return result, fmt.Errorf("decoding the result of %s: %w", r.method, err)
	}
	return result, nil
}

// Err waits like Wait, and discards the result.
func (r *Reply[R]) Err(ctx context.Context) error {
	_, err := r.receive(ctx)
	return err
}

// Drop discards the reply. It is a no-op after Wait or Err, so it can be deferred.
func (r *Reply[R]) Drop() { r.session.conn.takePending(r.id) }

func (r *Reply[R]) receive(ctx context.Context) (*cdproto.Message, error) {
	if r.sendErr != nil {
		return nil, r.sendErr
	}
	var err error
	select {
	case msg := <-r.message:
		return r.check(msg)
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-r.session.Done():
		err = r.session.Err()
	}
	r.Drop()
	select {
	case msg := <-r.message: // the reply was ready too, and select picks at random
		return r.check(msg)
	default:
		return nil, err
	}
}

func (r *Reply[R]) check(msg *cdproto.Message) (*cdproto.Message, error) {
	if msg.Error != nil {
		return nil, &Error{Method: r.method, Message: msg.Error.Message}
	}
	return msg, nil
}

// Pending is a Reply of any type.
type Pending interface {
	Err(ctx context.Context) error
	Drop()
}

// All waits for every reply and returns the first error.
func All(ctx context.Context, replies ...Pending) error {
	var first error
	for _, reply := range replies {
		if err := reply.Err(ctx); first == nil {
			first = err
		}
	}
	return first
}

// Relay sends a command for another client. answer runs on the CDP reader, which keeps replies and events in order, and must not block.
// Call forget if the reply is no longer needed: Chrome never replies for a closed page.
func (s *Session) Relay(method string, params any, answer func(*cdproto.Message)) (forget func(), err error) {
	id, err := s.conn.send(s, method, params, answer)
	return func() { s.conn.takePending(id) }, err
}

// Encode writes protocol JSON.
func Encode(value any) ([]byte, error) { return jsonv2.Marshal(value, chromedp.DefaultMarshalOptions) }
