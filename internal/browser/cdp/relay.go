package cdp

import (
	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/chromedp"
)

// Relay sends a command for another client. answer runs on the CDP reader, which keeps replies and events in order, and must not block.
// Call forget if the reply is no longer needed: Chrome never replies for a closed page.
func (s *Session) Relay(method string, params any, answer func(*cdproto.Message)) (forget func(), err error) {
	id, err := s.conn.send(s, method, params, answer)
	return func() { s.conn.takePending(id) }, err
}

// Encode writes protocol JSON.
func Encode(value any) ([]byte, error) { return jsonv2.Marshal(value, chromedp.DefaultMarshalOptions) }
