package shim

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"time"

	"cdmcp-mux/internal/wire"
)

// continueTimeout is how long a request waits for a suspended daemon, which may have been continued a moment ago.
const continueTimeout = 2 * time.Second

// watch probes the daemon for as long as the shim waits for it, and fails the requests in flight if it is suspended.
func (r *relay) watch(c *daemonConn) {
	for time.Sleep(probeInterval); c.keepWatching(); time.Sleep(probeInterval) {
		probe := unansweredProbe(c.socket)
		if probe == nil {
			continue
		}
		continued := make(chan struct{})
		abandoned := c.abandonInFlight(continued)
		_ = c.SetWriteDeadline(time.Now()) // a blocked write would keep the client's input from being read
		for _, request := range abandoned {
			r.send(failure(request, "outcome unknown: "+c.suspendedError().Error()))
			c.write(cancellation(request.ID))
		}
		_, _ = probe.In.Peek(1) // an answer and an error both end the suspension
		_ = probe.Close()
		_ = c.SetWriteDeadline(time.Time{}) // fails if the daemon has ended
		go c.write(nil)
		c.markRunning()
		close(continued)
	}
}

// keepWatching reports whether requests are in flight, or a write is. If not, the client's next line starts a new watch.
func (c *daemonConn) keepWatching() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.writing.TryLock() {
		return true
	}
	defer c.writing.Unlock()
	c.watched = len(c.inFlight) > 0
	return c.watched
}

// abandonInFlight marks the daemon as suspended, and returns the requests that the caller must now answer.
func (c *daemonConn) abandonInFlight(continued <-chan struct{}) (requests []wire.Head) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.continued = continued
	for id, request := range c.inFlight {
		c.abandoned[id], requests = true, append(requests, request)
	}
	clear(c.inFlight)
	return requests
}

func (c *daemonConn) markRunning() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.continued = nil
}

// awaitContinued gives a suspended daemon continueTimeout to answer its probe.
func (c *daemonConn) awaitContinued() {
	c.mu.Lock()
	continued := c.continued
	c.mu.Unlock()
	if continued != nil {
		select {
		case <-continued:
		case <-time.After(continueTimeout):
		}
	}
}

// write sends what is unsent, and then the line. What a suspension interrupts stays unsent, so that the daemon gets each line once and whole.
func (c *daemonConn) write(line []byte) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if len(c.unsent) > wire.MaxLine && len(line) > 0 && !wire.Peek(line).IsRequest() { // requests are refused during a suspension, so only the rest can pile up
		return
	}
	if len(c.unsent) > 0 {
		line = append(c.unsent, line...)
	}
	written, err := c.Write(line) // if the daemon is gone, copyResponses fails the request
	if c.unsent = nil; errors.Is(err, os.ErrDeadlineExceeded) {
		c.unsent = bytes.Clone(line[written:])
	}
}

func cancellation(id json.RawMessage) []byte {
	var line bytes.Buffer
	_ = wire.Write(&line, wire.Message{JSONRPC: "2.0", Method: cancelledMethod, Params: struct { // cannot fail: the id has been parsed
		RequestID json.RawMessage `json:"requestId"`
	}{id}})
	return line.Bytes()
}
