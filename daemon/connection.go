package daemon

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"time"

	"cdmcp-mux/internal/session"
	"cdmcp-mux/internal/ui/overlay"
	"cdmcp-mux/internal/wire"
)

const (
	helloTimeout  = 10 * time.Second
	statusTimeout = 2 * time.Second
)

// connection is one client of the socket, after its hello.
type connection struct {
	net.Conn
	in    *bufio.Reader
	hello wire.Hello
	// keepOpenOnStop keeps the connection open when the daemon stops. It reports false if the daemon is stopping already.
	keepOpenOnStop func() bool
}

// serve handles a connection from its hello until it closes.
func (d *daemon) serve(ctx context.Context, conn *net.UnixConn) {
	defer conn.Close()
	if err := checkPeer(conn, os.Geteuid()); err != nil {
		d.log.Warn("connection refused", "error", err)
		return
	}
	keepOpenOnStop := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	defer keepOpenOnStop()
	helloTimer := time.AfterFunc(helloTimeout, func() { _ = conn.Close() })
	c := &connection{Conn: conn, in: bufio.NewReader(conn), keepOpenOnStop: keepOpenOnStop}
	line, err := wire.ReadLine(c.in)
	helloTimer.Stop()
	var parsed parsedHello
	if err == nil {
		parsed, err = parseHello(line)
	}
	c.hello = parsed.Hello

	switch {
	case ctx.Err() != nil: // a client that gets no welcome starts a new daemon
	case err != nil:
		c.refuse(fmt.Errorf("the first line is not a hello message: %w. Connect through cdmcp-mux", err))
	case c.hello.Request == wire.Stop:
		c.welcome(wire.Welcome{})
		d.stop(errors.New("asked to stop"))
		<-d.stopped // the client takes EOF to mean that the daemon has stopped
	case c.hello.Request == wire.ShowStatus:
		c.welcome(wire.Welcome{Status: d.status(ctx)})
	case compareVersion(c.hello) > 0 && d.idle.retire():
		d.stop(fmt.Errorf("version %s takes over", c.hello.Version))
		<-d.stopped
	case !parsed.understood:
		c.refuse(errOtherVersion(c.hello))
	case c.hello.Request == wire.Bridge: // a connected extension does not keep the daemon alive
		d.serveBridge(c)
	case d.idle.hold(c.hello.Options.IdleTimeout):
		defer d.idle.release()
		services[c.hello.Request](d, ctx, c)
	}
}

// services are the requests that keep the daemon alive while they run.
var services = map[wire.Request]func(*daemon, context.Context, *connection){
	wire.ServeMCP:   (*daemon).serveMCP,
	wire.ServeShell: (*daemon).serveShell,
	wire.Control:    (*daemon).serveControl,
}

func (c *connection) welcome(welcome wire.Welcome) {
	welcome.PID = os.Getpid()
	_ = wire.Write(c, welcome) // a disconnect is noticed at the next read
}

func (c *connection) refuse(err error) { c.welcome(wire.Welcome{Error: err.Error()}) }

func (d *daemon) status(ctx context.Context) *wire.Status {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	status := &wire.Status{PID: os.Getpid(), Version: wire.ProductVersion(), Started: d.started, Socket: d.socket.Path}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	status.Goroutines, status.HeapBytes = runtime.NumGoroutine(), live[0].Value.Uint64()
	status.Browsers, status.Sessions = d.host.Status(ctx)
	return status
}

// openSession starts the session that a hello describes, and returns the function that ends it.
func (d *daemon) openSession(hello wire.Hello, roots func(context.Context) ([]string, error)) (*session.Session, func(), error) {
	log, closeLog := d.logFile, func() error { return nil }
	if path := hello.Options.LogFile; path != "" {
		_ = os.MkdirAll(filepath.Dir(path), 0o700) // OpenFile reports any problem
		own, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return nil, nil, fmt.Errorf("--logFile cannot be written: %w", err)
		}
		log, closeLog = io.MultiWriter(log, own), own.Close
	}
	s, err := d.host.Open(session.Client{
		Options: hello.Options, Environment: hello.Client, Restarts: hello.Restarts, CheckpointKey: checkpointKey(hello),
		Log: newLogger(log, d.debug || hello.Options.Debug, d.host.Secrets), Roots: roots, ShowOverlay: overlay.Show,
		ForUser: hello.Request == wire.Control && hello.Control.Action == wire.SignIn,
	})
	if err != nil {
		_ = closeLog() // nothing was written
		return nil, nil, err
	}
	return s, func() {
		s.Close()
		_ = closeLog() // writes are unbuffered, so nothing is lost
	}, nil
}
