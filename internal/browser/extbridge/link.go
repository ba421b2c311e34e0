package extbridge

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/chromedp/cdproto"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/wire"
)

// tabGoneCode marks the error for a command whose tab is gone. It is dropped: as with Chrome itself, the caller sees its CDP session end instead.
const tabGoneCode = -1

// link is a CDP transport that survives restarts of the native host. Commands block while no host is connected.
type link struct {
	// epoch identifies this link, so that the extension can tell whether its tabs belong to an earlier one.
	epoch    string
	incoming chan *cdproto.Message
	life     context.Context
	end      context.CancelFunc
	serving  sync.Mutex // held while a host is being served; lock order: serving, then mu

	mu         sync.Mutex // guards the fields below; never held while blocking
	peer       net.Conn
	present    chan struct{} // closed while there is a peer
	unanswered map[int64]struct{}
	expiry     *time.Timer // closes the link after connectTimeout without a peer
}

func newLink() *link {
	l := &link{epoch: rand.Text(), incoming: make(chan *cdproto.Message), present: make(chan struct{}), unanswered: map[int64]struct{}{}}
	l.life, l.end = context.WithCancel(context.Background())
	l.expiry = time.AfterFunc(connectTimeout, l.end)
	return l
}

func (l *link) serve(conn net.Conn, in *bufio.Reader) {
	if earlier := l.currentPeer(); earlier != nil {
		_ = earlier.Close() // the old host's worker has stopped, but the host has not exited yet
	}
	l.serving.Lock()
	defer l.serving.Unlock()
	defer context.AfterFunc(l.life, func() { _ = conn.Close() })()
	if _, err := fmt.Fprintf(conn, `{"method":"Bridge.up","params":{"epoch":%q}}`+"\n", l.epoch); err != nil {
		return
	}
	l.setPeer(conn)
	defer l.dropPeer()
	for {
		line, err := wire.ReadLine(in)
		if err != nil {
			return
		}
		if msg, err := cdp.Decode[cdproto.Message](line); err == nil {
			l.deliver(&msg)
		}
	}
}

func (l *link) setPeer(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.expiry.Stop()
	l.peer = conn
	close(l.present)
}

// dropPeer clears the peer and fails its unanswered commands, whose replies were lost with the worker.
func (l *link) dropPeer() {
	l.mu.Lock()
	lost := l.unanswered
	l.peer, l.present, l.unanswered = nil, make(chan struct{}), map[int64]struct{}{}
	l.expiry.Reset(connectTimeout)
	l.mu.Unlock()
	for id := range lost {
		l.deliver(&cdproto.Message{ID: id, Error: &cdproto.Error{Message: "the extension has stopped, and the outcome is unknown. Check the page"}})
	}
}

func (l *link) deliver(msg *cdproto.Message) {
	l.mu.Lock()
	delete(l.unanswered, msg.ID)
	l.mu.Unlock()
	if msg.Error != nil {
		if msg.Error.Code == tabGoneCode {
			return
		}
		msg.Error.Message = explain(msg.Error.Message)
	}
	select {
	case l.incoming <- msg:
	case <-l.life.Done():
	}
}

func (l *link) currentPeer() net.Conn {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.peer
}

func (l *link) hasPeer() bool { return l.currentPeer() != nil }

// awaitPeer waits for a host to connect. It returns nil if the link or ctx ends first.
func (l *link) awaitPeer(ctx context.Context) net.Conn {
	for {
		l.mu.Lock()
		peer, present := l.peer, l.present
		l.mu.Unlock()
		if peer != nil {
			return peer
		}
		select {
		case <-present:
		case <-l.life.Done():
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// Read implements chromedp.Transport.
func (l *link) Read(_ context.Context, msg *cdproto.Message) error {
	select {
	case next := <-l.incoming:
		*msg = *next
		return nil
	case <-l.life.Done():
		return io.EOF
	}
}

// Write implements chromedp.Transport.
func (l *link) Write(ctx context.Context, msg *cdproto.Message) error {
	line, err := cdp.Encode(msg)
	if err != nil {
		return err
	}
	for peer := l.awaitPeer(ctx); peer != nil; peer = l.awaitPeer(ctx) {
		if l.trackCommand(peer, msg.ID) {
			if _, err := peer.Write(append(line, '\n')); err != nil {
				_ = peer.Close() // so that serve ends, and fails the command
			}
			return nil
		}
	}
	return io.ErrClosedPipe
}

// trackCommand records an unanswered command. It returns false if peer has disconnected.
func (l *link) trackCommand(peer net.Conn, id int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.peer == peer {
		l.unanswered[id] = struct{}{}
	}
	return l.peer == peer
}

// Close implements chromedp.Transport.
func (l *link) Close() error {
	l.end()
	return nil
}
