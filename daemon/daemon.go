// Package daemon serves the socket: it holds the single-instance lock, gives each connection a session, and answers control requests.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"gopkg.in/natefinch/lumberjack.v2"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/vault"
	"cdmcp-mux/internal/replay/journal"
	"cdmcp-mux/internal/session"
	"cdmcp-mux/internal/wire"
)

// ErrRunning means that another daemon holds the socket's lock.
var ErrRunning = errors.New("a daemon is running already. See it with cdmcp-mux status")

type daemon struct {
	socket  paths.Socket
	started time.Time
	logFile io.Writer
	log     *slog.Logger
	debug   bool
	host    *session.Host
	idle    *idleTimer
	shells  shells
	stop    context.CancelCauseFunc
	stopped chan struct{} // closed once the browsers have gone

	dashboard lazyDashboard
}

// Run serves until ctx ends, a client asks it to stop, or the idle timeout expires. It returns once the browsers have exited.
func Run(ctx context.Context, options config.Options) error {
	socket := paths.SocketAt(options.Socket)
	if err := errors.Join(paths.MakePrivate(paths.State()), socket.Prepare()); err != nil {
		return err
	}
	lock := flock.New(socket.Lock())
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return ErrRunning
	}
	defer lock.Close()

	pruneEndRecords()
	listener, err := listen(socket.Path)
	if err != nil {
		return err
	}
	logFile := &lumberjack.Logger{Filename: paths.Log(), MaxSize: 10, MaxBackups: 2} // megabytes
	defer logFile.Close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	d := &daemon{socket: socket, started: time.Now(), logFile: logFile, debug: options.Debug, stop: stop, stopped: make(chan struct{})}
	d.dashboard.life, d.shells.byName = ctx, map[string]*shell{}
	secrets := vault.Open(paths.Secrets())
	d.log = newLogger(logFile, d.debug, secrets)
	slog.SetDefault(d.log) // for package safe
	calls := journal.NewWriter(paths.Journal(), d.started)
	defer calls.Close()
	d.host = session.NewHost(d.log, calls, socket, secrets)
	d.idle = newIdleTimer(options.IdleTimeout, func() { stop(errors.New("no session for the idle timeout")) })
	defer d.idle.stop()

	d.log.Info("daemon started", "pid", os.Getpid(), "version", wire.ProductVersion(), "socket", socket.Path)
	var connections sync.WaitGroup
	context.AfterFunc(ctx, func() { _ = listener.Close() }) // this also removes the socket file
	d.accept(ctx, listener, &connections)
	d.shells.endAll("the daemon was stopped")
	d.host.Close()
	d.log.Info("daemon stopped", "reason", context.Cause(ctx).Error())
	close(d.stopped)
	connections.Wait()
	return nil
}

// listen replaces a dead daemon's socket, which only the lock's holder may do.
func listen(path string) (*net.UnixListener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		return nil, fmt.Errorf("%s is a file, not a socket. Point CDMCP_MUX_SOCKET elsewhere", path)
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func (d *daemon) accept(ctx context.Context, listener *net.UnixListener, connections *sync.WaitGroup) {
	for {
		conn, err := listener.AcceptUnix()
		switch {
		case err == nil:
			connections.Go(safe.Func(func() { d.serve(ctx, conn) }))
		case ctx.Err() != nil:
			return
		default: // probably out of file descriptors, until a client disconnects
			d.log.Error("a connection could not be accepted", "error", err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

func newLogger(to io.Writer, debug bool, secrets *vault.Vault) *slog.Logger {
	level := slog.LevelInfo
	if debug {
		level = slog.LevelDebug
	}
	mask := func(_ []string, attribute slog.Attr) slog.Attr {
		if kind := attribute.Value.Kind(); !secrets.IsEmpty() && (kind == slog.KindString || kind == slog.KindAny) {
			if plain := attribute.Value.String(); secrets.Mask(plain) != plain {
				return slog.String(attribute.Key, secrets.Mask(plain))
			}
		}
		return attribute
	}
	return slog.New(slog.NewJSONHandler(to, &slog.HandlerOptions{Level: level, ReplaceAttr: mask}))
}
