package shim

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/wire"
)

const (
	// probeInterval is how often a client that waits for an answer checks that its daemon runs.
	probeInterval = 2 * time.Second
	// probeTimeout is how long a daemon may leave a probe unanswered. No work of its sessions delays that answer.
	probeTimeout = 8 * time.Second
	// waitStep is the most that one suspension of this process, as in a laptop's sleep, counts towards a timeout.
	waitStep = time.Second
)

// ErrSuspended means that the daemon's socket is open, but its process does not run.
var ErrSuspended = errors.New("the daemon does not answer, and seems to be suspended")

func (l *Link) suspendedError() error {
	if pid := l.Welcome.PID; pid != 0 {
		return fmt.Errorf("%w. Continue it with kill -CONT %d, or end that process", ErrSuspended, pid)
	}
	return fmt.Errorf("%w. Continue it with kill -CONT, or end it: its process id is in %s", ErrSuspended, paths.Log())
}

// Watch runs an exchange on the link, which may take any time. If the daemon is suspended meanwhile, it closes the link and returns ErrSuspended.
func (l *Link) Watch(exchange func() error) error {
	watching, stopWatching := context.WithCancel(context.Background())
	defer stopWatching()
	suspended, reportSuspended := context.WithCancel(context.Background())
	defer reportSuspended()
	keepOpen := context.AfterFunc(suspended, func() { _ = l.Close() }) // which ends the exchange
	go func() {
		for wait.Sleep(watching, probeInterval) == nil {
			if probe := unansweredProbe(l.socket); probe != nil {
				_ = probe.Close() // a command does not wait for the daemon to be continued
				reportSuspended()
				return
			}
		}
	}()
	err := exchange()
	if !keepOpen() {
		return l.suspendedError()
	}
	return err
}

// unansweredProbe sends a probe on a connection of its own, and returns that if no answer comes. It becomes readable when the daemon continues or ends.
// A daemon that cannot be dialled is not reported: it is stopping, and will close its connections.
func unansweredProbe(socket paths.Socket) *Link {
	probe, err := dialSocket(socket)
	if err != nil {
		return nil
	}
	if wire.Write(probe, wire.Hello{Wire: wire.Version, Request: wire.Probe}) == nil && errors.Is(probe.awaitInput(probeTimeout), os.ErrDeadlineExceeded) {
		return probe
	}
	_ = probe.Close() // the answer's content does not matter
	return nil
}

// awaitInput returns once there is something to read, or with os.ErrDeadlineExceeded.
func (l *Link) awaitInput(timeout time.Duration) error {
	err := os.ErrDeadlineExceeded
	for waited := time.Duration(0); waited < timeout && errors.Is(err, os.ErrDeadlineExceeded); waited += waitStep {
		if err = l.SetReadDeadline(time.Now().Add(waitStep)); err == nil {
			_, err = l.In.Peek(1)
		}
	}
	_ = l.SetReadDeadline(time.Time{}) // if the link is closed, the next read says so
	return err
}
