// Package shim is the process that an MCP client starts. It finds or starts the
// daemon, and copies lines between stdio and the socket.
//
// It remembers only what it needs to outlive a daemon: the client's initialize
// request, and the ids in flight. It never sends a call twice.
package shim

import (
	"bufio"
	"errors"
	"io"
	"sync"
	"time"

	"cdmcp-mux/internal/wire"
)

// lastWords is how long the daemon's answers are still passed on after the client's input has ended.
const lastWords = 1500 * time.Millisecond

type relay struct {
	hello      wire.Hello
	initialize []byte

	writing sync.Mutex
	out     io.Writer
}

// leg is the relay's time with one daemon.
type leg struct {
	*Link
	ended chan struct{}

	mu       sync.Mutex           // guards inFlight
	inFlight map[string]wire.Head // by idKey; nil once the leg has ended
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
			r.send(wire.Peek(line).Refusal(invalidRequest, err.Error()))
		case err != nil:
			_ = current.CloseWrite() // fails if the daemon has gone first
			select {
			case <-current.ended:
			case <-time.After(lastWords):
			}
			return nil
		default:
			current = r.forward(current, line)
		}
	}
}

// forward sends a line, to a new daemon if it is a request and the last one has gone. It returns the leg in use.
func (r *relay) forward(current *leg, line []byte) *leg {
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
	_, _ = current.Write(line) // if the daemon has gone, the leg's reader answers for it
	return current
}

func (r *relay) connect() (*leg, error) {
	link, err := Connect(r.hello)
	if err != nil {
		return nil, err
	}
	if r.initialize != nil {
		// The client has had its answer, from the daemon before.
		if _, err = link.Write(r.initialize); err == nil {
			_, err = wire.ReadLine(link.In)
		}
		if err != nil {
			return nil, errors.Join(err, link.Close())
		}
	}
	l := &leg{Link: link, ended: make(chan struct{}), inFlight: map[string]wire.Head{}}
	go r.copyAnswers(l)
	return l, nil
}

// track notes what a line of the client's leaves in flight, and reports false if the leg has ended.
func (l *leg) track(head wire.Head, line []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.inFlight == nil:
		return false
	case head.IsRequest():
		l.inFlight[idKey(head.ID)] = head
	case head.Method == "notifications/cancelled":
		delete(l.inFlight, idKey([]byte(wire.CancelledID(line))))
	}
	return true
}

func (r *relay) copyAnswers(l *leg) {
	defer close(l.ended)
	defer l.Close()
	for {
		line, err := l.In.ReadBytes('\n') // the daemon bounds its lines; one that it did not finish is dropped
		if err != nil {
			break
		}
		if head := wire.Peek(line); head.Method == "" {
			l.mu.Lock()
			delete(l.inFlight, idKey(head.ID))
			l.mu.Unlock()
		}
		r.writing.Lock()
		_, _ = r.out.Write(line) // a client that has gone ends its input too
		r.writing.Unlock()
	}
	l.mu.Lock()
	unanswered := l.inFlight
	l.inFlight = nil
	l.mu.Unlock()
	for _, request := range unanswered {
		r.send(failure(request, "outcome unknown: the daemon ended during this call, and its pages with it. The next call starts a new one"))
	}
}

func (r *relay) send(message wire.Message) {
	r.writing.Lock()
	defer r.writing.Unlock()
	_ = wire.Write(r.out, message) // a client that has gone ends its input too
}
