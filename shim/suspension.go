package shim

import (
	"bytes"
	"encoding/json"
	"time"

	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/wire"
)

// continueTimeout is how long a request waits for a suspended daemon, which may have been continued a moment ago.
const continueTimeout = 2 * time.Second

// watch probes the daemon for as long as requests are in flight, and fails them if it is suspended.
func (r *relay) watch(c *daemonConn) {
	for time.Sleep(probeInterval); c.keepWatching(); time.Sleep(probeInterval) {
		probe := unansweredProbe(c.socket)
		if probe == nil {
			continue
		}
		continued := make(chan struct{})
		abandoned := c.abandonInFlight(continued)
		for _, request := range abandoned {
			r.send(failure(request, "outcome unknown: "+c.suspendedError().Error()))
		}
		for _, request := range abandoned {
			wait.Offer(c.outgoing, cancellation(request.ID)) // if the queue is full, the call runs on and its response is dropped
		}
		_, _ = probe.In.Peek(1) // an answer and an error both end the suspension
		_ = probe.Close()
		c.markRunning()
		close(continued)
	}
}

// keepWatching reports whether requests are in flight. If none is, the next one starts a new watch.
func (c *daemonConn) keepWatching() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watched = len(c.inFlight) > 0
	return c.watched
}

// abandonInFlight marks the daemon as suspended, and returns the requests that the caller must now answer.
func (c *daemonConn) abandonInFlight(continued <-chan struct{}) (requests []wire.Head) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.continued = continued
	close(c.suspended)
	for id, request := range c.inFlight {
		c.abandoned[id], requests = true, append(requests, request)
	}
	clear(c.inFlight)
	return requests
}

func (c *daemonConn) markRunning() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.suspended, c.continued = make(chan struct{}), nil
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

// queue passes a line to the writer. With a full queue it waits for a running daemon, and drops the line for a suspended one.
// A request that is dropped has been abandoned, and so answered.
func (c *daemonConn) queue(line []byte) {
	c.mu.Lock()
	suspended := c.suspended
	c.mu.Unlock()
	select {
	case c.outgoing <- line:
	case <-c.ended:
	case <-suspended:
		wait.Offer(c.outgoing, line)
	}
}

func cancellation(id json.RawMessage) []byte {
	var line bytes.Buffer
	_ = wire.Write(&line, wire.Message{JSONRPC: "2.0", Method: cancelledMethod, Params: struct { // cannot fail: the id has been parsed
		RequestID json.RawMessage `json:"requestId"`
	}{id}})
	return line.Bytes()
}
