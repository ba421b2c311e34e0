package cdp

import (
	"context"
	"net/http"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/chromedp"
	"github.com/coder/websocket"
)

// maxMessage is the most that Chrome itself sends in one message.
const maxMessage = 256 << 20

// DialWebSocket connects to a browser's ws: or wss: endpoint.
func DialWebSocket(ctx context.Context, url string, headers http.Header) (*Conn, error) {
	socket, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPHeader: headers}) //nolint:bodyclose // the library closes it
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(maxMessage)
	return NewConn(webSocket{socket}), nil
}

type webSocket struct{ socket *websocket.Conn }

func (w webSocket) Read(ctx context.Context, msg *cdproto.Message) error {
	_, encoded, err := w.socket.Read(ctx)
	if err != nil {
		return err
	}
	return jsonv2.Unmarshal(encoded, msg, chromedp.DefaultUnmarshalOptions)
}

func (w webSocket) Write(ctx context.Context, msg *cdproto.Message) error {
	encoded, err := jsonv2.Marshal(msg, chromedp.DefaultMarshalOptions)
	if err != nil {
		return err
	}
	return w.socket.Write(ctx, websocket.MessageText, encoded)
}

func (w webSocket) Close() error { return w.socket.CloseNow() }
