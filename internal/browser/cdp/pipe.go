package cdp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// pipeBuffer is what a pipe holds on Linux, so that one read empties it.
const pipeBuffer = 64 << 10

// NewPipe returns the transport to a browser that was started with --remote-debugging-pipe.
func NewPipe(replies io.ReadCloser, commands io.WriteCloser) chromedp.Transport {
	return pipe{chromedp.NewPipeConn(replies, commands), bufio.NewReaderSize(replies, pipeBuffer)}
}

type pipe struct {
	chromedp.Transport
	in *bufio.Reader
}

func (p pipe) Read(_ context.Context, msg *cdproto.Message) error {
	var buffer MessageBuffer
	for isWhole := false; !isWhole; {
		part, err := p.in.ReadSlice(0)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		part, isWhole = bytes.CutSuffix(part, []byte{0})
		_, _ = buffer.Write(part)
	}
	encoded := buffer.Bytes()
	if splitPageEvent(encoded, msg) {
		return nil
	}
	return jsonv2.Unmarshal(encoded, msg, chromedp.DefaultUnmarshalOptions)
}

// splitPageEvent reads an event from its two ends, if it has the form in which Chrome writes those of a session.
// A page can cause any number of events of any size, and most are never decoded, so their parameters are not scanned.
func splitPageEvent(encoded []byte, msg *cdproto.Message) bool {
	const sessionKey = `,"sessionId":"`
	rest, isEvent := bytes.CutPrefix(encoded, []byte(`{"method":"`))
	rest, endsInString := bytes.CutSuffix(rest, []byte(`"}`))
	if !isEvent || !endsInString {
		return false
	}
	method, rest, _ := bytes.Cut(rest, []byte(`"`))
	rest, hasParams := bytes.CutPrefix(rest, []byte(`,"params":`))
	idStart := bytes.LastIndexByte(rest, '"') + 1
	params, hasSession := bytes.CutSuffix(rest[:idStart], []byte(sessionKey))
	if !hasParams || !hasSession {
		return false
	}
	*msg = cdproto.Message{Method: cdproto.MethodType(method), Params: params, SessionID: target.SessionID(rest[idStart:])}
	return true
}
