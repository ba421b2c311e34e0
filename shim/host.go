package shim

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"cdmcp-mux/extension"
	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/browser/extbridge"
	"cdmcp-mux/internal/wire"
)

// refusedInterval is the delay before redialling a daemon that rejected the host.
const refusedInterval = 2 * time.Second

// wakeMessage is the extension's request to start a daemon, exactly as Chrome serialises it.
const wakeMessage = `{"method":"Bridge.wake"}`

// extensionHello is the extension's first message.
type extensionHello struct {
	Extension wire.Extension `json:"extension"`
	Home      extension.Home `json:"home"`
}

// downMessage reports to the extension that no daemon is connected. An empty reason means that none is running.
type downMessage struct {
	Method string `json:"method"`
	Params struct {
		Reason string `json:"reason"`
	} `json:"params"`
}

// nativeHost relays messages between Chrome and the daemon, reconnecting when the daemon changes.
type nativeHost struct {
	hello  wire.Hello
	chrome io.Writer
	link   atomic.Pointer[Link] // nil while there is no daemon
	wake   chan struct{}
}

// RunHost runs the extension's native messaging host until Chrome closes its input.
func RunHost(fromChrome io.Reader, toChrome io.Writer) error {
	in := bufio.NewReader(fromChrome)
	first, err := readFrame(in)
	var hello extensionHello
	if err == nil {
		err = json.Unmarshal(first, &hello)
	}
	if err != nil {
		return fmt.Errorf("the extension did not introduce itself: %w", err)
	}
	if err := paths.UseStateHome(hello.Home.StateHome); err != nil {
		return err
	}
	h := &nativeHost{hello: wire.Hello{Request: wire.Bridge, Extension: hello.Extension}, chrome: toChrome, wake: make(chan struct{}, 1)}
	h.hello.Options.Socket = hello.Home.Socket
	h.hello.Extension.Host, _ = os.Executable() // only displayed by status
	go h.serveDaemons()
	for {
		message, err := readFrame(in)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		var bounded cdp.MessageBuffer // an event that does not fit in a line would be lost
		_, _ = bounded.Write(message)
		h.forward(bounded.Bytes())
	}
}

func (h *nativeHost) forward(message []byte) {
	link := h.link.Load()
	switch {
	case string(message) == wakeMessage:
		if link == nil {
			wait.Offer(h.wake, struct{}{})
		}
	case link != nil && len(message) >= wire.MaxLine:
		var reply struct {
			ID int64 `json:"id"`
		}
		if json.Unmarshal(message, &reply) == nil && reply.ID != 0 {
			_, _ = fmt.Fprintf(link, `{"id":%d,"error":{"message":%q}}`+"\n", reply.ID, wire.ErrLineTooLong) // serveDaemons detects a lost connection
		}
	case link != nil:
		_, _ = link.Write(append(message, '\n')) // serveDaemons detects a lost connection
	}
}

// serveDaemons keeps the host connected. It starts a daemon only at startup and on the extension's request.
// At other times it only dials, or the daemon could never stay stopped while Chrome is open.
func (h *nativeHost) serveDaemons() {
	lastReason, dial := "not yet", Connect
	for {
		link, err := dial(h.hello)
		reason, pause := "", extbridge.RedialInterval
		if err == nil {
			h.relay(link)
			lastReason = "not yet"
		} else if !errors.Is(err, ErrNoDaemon) {
			reason, pause = err.Error(), refusedInterval
		}
		if reason != lastReason {
			down := downMessage{Method: "Bridge.down"}
			down.Params.Reason, lastReason = reason, reason
			message, _ := json.Marshal(down)    // cannot fail: only strings
			_ = writeInParts(h.chrome, message) // RunHost detects that Chrome is gone
		}
		select {
		case <-h.wake:
			dial = Connect
		case <-time.After(pause):
			dial = Dial
		}
	}
}

func (h *nativeHost) relay(link *Link) {
	defer link.Close()
	h.link.Store(link)
	defer h.link.Store(nil)
	for {
		line, err := wire.ReadLine(link.In)
		if errors.Is(err, wire.ErrLineTooLong) {
			continue
		}
		if err != nil || writeInParts(h.chrome, bytes.TrimSpace(line)) != nil {
			return
		}
	}
}
