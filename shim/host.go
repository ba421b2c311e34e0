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
	"cdmcp-mux/internal/browser/extbridge"
	"cdmcp-mux/internal/wire"
)

// refusedInterval is how long a host waits before it asks a daemon again that has refused it.
const refusedInterval = 2 * time.Second

// wakeMessage is the extension's wish for a daemon, as Chrome writes it.
const wakeMessage = `{"method":"Bridge.wake"}`

// introduction is the extension's first message.
type introduction struct {
	Extension wire.Extension `json:"extension"`
	Home      extension.Home `json:"home"`
}

// downMessage tells the extension that it has no daemon. Without a reason, none is running.
type downMessage struct {
	Method string `json:"method"`
	Params struct {
		Reason string `json:"reason"`
	} `json:"params"`
}

// nativeHost joins Chrome's pipes to one daemon after another.
type nativeHost struct {
	hello  wire.Hello
	chrome io.Writer
	link   atomic.Pointer[Link] // nil while there is no daemon
	wake   chan struct{}
}

// RunHost is the life of the extension's native host, which ends with Chrome's pipes.
func RunHost(fromChrome io.Reader, toChrome io.Writer) error {
	in := bufio.NewReader(fromChrome)
	first, err := readFrame(in)
	var introduced introduction
	if err == nil {
		err = json.Unmarshal(first, &introduced)
	}
	if err != nil {
		return fmt.Errorf("the extension did not introduce itself: %w", err)
	}
	if err := paths.UseStateHome(introduced.Home.StateHome); err != nil {
		return err
	}
	h := &nativeHost{hello: wire.Hello{Request: wire.Bridge, Extension: introduced.Extension}, chrome: toChrome, wake: make(chan struct{}, 1)}
	h.hello.Options.Socket = introduced.Home.Socket
	h.hello.Extension.Host, _ = os.Executable() // only for status to show
	go h.serveDaemons()
	for {
		message, err := readFrame(in)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		h.forward(message)
	}
}

func (h *nativeHost) forward(message []byte) {
	link := h.link.Load()
	switch {
	case string(message) == wakeMessage:
		if link == nil {
			select {
			case h.wake <- struct{}{}:
			default:
			}
		}
	case link != nil && len(message) >= wire.MaxLine:
		var reply struct {
			ID int64 `json:"id"`
		}
		if json.Unmarshal(message, &reply) == nil && reply.ID != 0 {
			_, _ = fmt.Fprintf(link, `{"id":%d,"error":{"message":%q}}`+"\n", reply.ID, wire.ErrLineTooLong) // as below
		}
	case link != nil:
		_, _ = link.Write(append(message, '\n')) // serveDaemons notices a daemon that has gone
	}
}

// serveDaemons starts a daemon at first, and when the extension asks for one. Otherwise it
// waits for a client to start one, or no daemon would stay stopped while Chrome is open.
func (h *nativeHost) serveDaemons() {
	told, reach := "not yet", Connect
	for {
		link, err := reach(h.hello)
		reason, pause := "", extbridge.RedialInterval
		if err == nil {
			h.relay(link)
			told = "not yet"
		} else if !errors.Is(err, ErrNoDaemon) {
			reason, pause = err.Error(), refusedInterval
		}
		if reason != told {
			down := downMessage{Method: "Bridge.down"}
			down.Params.Reason, told = reason, reason
			message, _ := json.Marshal(down)    // strings
			_ = writeInParts(h.chrome, message) // RunHost notices a Chrome that has gone
		}
		select {
		case <-h.wake:
			reach = Connect
		case <-time.After(pause):
			reach = Dial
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
