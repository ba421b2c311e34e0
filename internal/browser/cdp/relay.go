package cdp

import (
	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/chromedp"
)

// Relay sends a command on another client's behalf. Like a handler, answer runs on the
// connection's reader and must not block, which keeps the reply in its place among the events.
// Call forget if the reply is no longer awaited: Chrome never answers for a page that has gone.
func (s *Session) Relay(method string, params any, answer func(*cdproto.Message)) (forget func(), err error) {
	id, err := s.conn.send(s, method, params, answer)
	return func() { s.conn.takePending(id) }, err
}

// Encode writes protocol JSON.
func Encode(value any) ([]byte, error) { return jsonv2.Marshal(value, chromedp.DefaultMarshalOptions) }
