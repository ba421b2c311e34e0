// Package shim is the process that an MCP client starts. It finds or starts the
// daemon, and copies lines between stdio and the socket.
//
// To survive a daemon restart it keeps the client's initialize request and the ids in flight. It never sends a call twice.
package shim

import (
	"bufio"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/wire"
)

// drainTimeout is how long responses are still forwarded after the client's input ends.
const drainTimeout = 1500 * time.Millisecond

type relay struct {
	hello      wire.Hello
	initialize []byte

	outMu sync.Mutex
	out   io.Writer
}

// daemonConn is the relay's connection to one daemon.
type daemonConn struct {
	*Link
	ended chan struct{}

	mu       sync.Mutex           // guards inFlight
	inFlight map[string]wire.Head // by idKey; nil once the connection has ended
}

// Run relays between a client and the daemon until the client's input ends.
func Run(in io.Reader, out io.Writer, hello wire.Hello) error {
	r := &relay{hello: hello, out: out}
	current, err := r.connect()
	if err != nil {
		return err
	}
	for lines := bufio.NewReader(in); ; {
		line, err := wire.ReadLine(lines)
		switch {
		case errors.Is(err, wire.ErrLineTooLong):
			r.send(wire.Peek(line).ErrorResponse(invalidRequest, err.Error()))
		case err != nil:
			if key := r.hello.CheckpointKey; key != "" && wait.IsClosed(current.ended) { // no daemon is left to delete it
				_ = os.Remove(paths.Checkpoint(key)) // it goes stale otherwise
			}
			_ = current.CloseWrite() // fails if the daemon closed first
			select {
			case <-current.ended:
			case <-time.After(drainTimeout):
			}
			return nil
		default:
			current = r.forward(current, line)
		}
	}
}

// forward sends a line and returns the connection in use. If the daemon is gone and the line is a request, it reconnects first.
func (r *relay) forward(current *daemonConn, line []byte) *daemonConn {
	head := wire.Peek(line)
	if !current.track(head, line) && head.IsRequest() {
		r.hello.Restarts++
		next, err := r.connect()
		if err != nil {
			r.send(failure(head, "the daemon has gone, and nothing was done: "+err.Error()))
			return current
		}
		if current = next; !current.track(head, line) {
			r.send(failure(head, "the daemon ends as soon as it starts, and nothing was done. See cdmcp-mux tail"))
		}
	}
	if head.Method == "initialize" {
		r.initialize = line
	}
	_, _ = current.Write(line) // if the daemon is gone, copyResponses fails the request
	return current
}

func (r *relay) connect() (*daemonConn, error) {
	link, err := Connect(r.hello)
	if err != nil {
		return nil, err
	}
	if r.hello.CheckpointKey = link.Welcome.CheckpointKey; r.initialize != nil {
		// Replay initialize and discard the response: the client already has the previous daemon's.
		if _, err = link.Write(r.initialize); err == nil {
			_, err = wire.ReadLine(link.In)
		}
		if err != nil {
			return nil, errors.Join(err, link.Close())
		}
	}
	c := &daemonConn{Link: link, ended: make(chan struct{}), inFlight: map[string]wire.Head{}}
	go r.copyResponses(c)
	return c, nil
}

// track updates the requests in flight for a line from the client. It returns false if the connection has ended.
func (c *daemonConn) track(head wire.Head, line []byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.inFlight == nil:
		return false
	case head.IsRequest():
		c.inFlight[idKey(head.ID)] = head
	case head.Method == "notifications/cancelled":
		delete(c.inFlight, idKey([]byte(wire.CancelledID(line))))
	}
	return true
}

func (r *relay) copyResponses(c *daemonConn) {
	defer close(c.ended)
	defer c.Close()
	for {
		line, err := c.In.ReadBytes('\n') // the daemon limits line length; a partial last line is dropped
		if err != nil {
			break
		}
		if head := wire.Peek(line); head.Method == "" {
			c.mu.Lock()
			delete(c.inFlight, idKey(head.ID))
			c.mu.Unlock()
		}
		r.outMu.Lock()
		_, _ = r.out.Write(line) // if the client is gone, Run sees its input end
		r.outMu.Unlock()
	}
	c.mu.Lock()
	unanswered := c.inFlight
	c.inFlight = nil
	c.mu.Unlock()
	for _, request := range unanswered {
		r.send(failure(request, "outcome unknown: the daemon ended during this call, and its pages with it. The next call starts a new one"))
	}
}

func (r *relay) send(message wire.Message) {
	r.outMu.Lock()
	defer r.outMu.Unlock()
	_ = wire.Write(r.out, message) // if the client is gone, Run sees its input end
}
