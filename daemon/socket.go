package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/base/safe"
)

// socketCheckInterval is how often a daemon checks that its lock and sockets are still there.
const socketCheckInterval = time.Second

// sockets are the lock and the listeners that make a process the daemon. Only Run's goroutine uses them.
type sockets struct {
	lock           *flock.Flock
	main, fallback listener
	// serve accepts a new listener's connections until it is closed.
	serve func(*net.UnixListener)
}

// listener is one socket. Its fields other than at are nil while it does not listen.
type listener struct {
	at   paths.Socket
	unix *net.UnixListener
	file fs.FileInfo // the open listener keeps the inode from being reused
}

// lockSockets takes the lock, or fails with ErrRunning.
func lockSockets(socket paths.Socket) (*sockets, error) {
	s := &sockets{main: listener{at: socket}, fallback: listener{at: socket.Fallback()}}
	if conn, err := s.fallback.at.Dial(); err == nil { // its daemon may have lost its lock file, and will make a new one
		_ = conn.Close() // nothing was written
		return nil, ErrRunning
	}
	return s, s.holdLock()
}

// holdLock locks the lock file, unless the one that it has locked is still in place.
func (s *sockets) holdLock() error {
	if s.lock != nil {
		if held, err := s.lock.Stat(); err == nil && isAt(s.lock.Path(), held, os.Stat) {
			return nil
		}
	}
	if err := errors.Join(paths.MakePrivate(paths.State()), s.main.at.Prepare()); err != nil {
		return err
	}
	lock := flock.New(s.main.at.Lock())
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return ErrRunning
	}
	s.unlock()
	s.lock = lock
	return nil
}

func (s *sockets) unlock() {
	if s.lock != nil {
		_ = s.lock.Close() // the lock ends with the process at the latest
	}
}

// listen opens each socket that is not in place, and reports whether the main one was among them. It fails with ErrRunning if another daemon has the lock.
func (s *sockets) listen() (opened bool, err error) {
	if err := s.holdLock(); err != nil {
		return false, err
	}
	if opened = !s.main.isInPlace(); opened {
		if err := s.main.open(); err != nil {
			return false, err
		}
		s.serve(s.main.unix)
	}
	if !s.fallback.isInPlace() && s.fallback.open() == nil { // the daemon works without it, as where /tmp is read-only
		s.serve(s.fallback.unix)
	}
	return opened, nil
}

func (s *sockets) stopListening() {
	s.main.close()
	s.fallback.close()
}

func isAt(path string, file fs.FileInfo, stat func(string) (fs.FileInfo, error)) bool {
	found, err := stat(path)
	return err == nil && os.SameFile(found, file)
}

func (l *listener) isInPlace() bool { return l.unix != nil && isAt(l.at.Path, l.file, os.Lstat) }

// open replaces a dead daemon's socket, which only the lock's holder may do.
func (l *listener) open() error {
	l.close()
	if err := l.at.Prepare(); err != nil {
		return err
	}
	path := l.at.Path
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		return fmt.Errorf("%s is a file, not a socket. Point CDMCP_MUX_SOCKET elsewhere", path)
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	unix, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return err
	}
	file, err := os.Lstat(path)
	if err := errors.Join(err, os.Chmod(path, 0o600)); err != nil {
		return errors.Join(err, unix.Close())
	}
	l.unix, l.file = unix, file
	return nil
}

// close unlinks the socket only if it is still this listener's.
func (l *listener) close() {
	if l.unix != nil {
		l.unix.SetUnlinkOnClose(l.isInPlace())
		_ = l.unix.Close() // the next daemon replaces a socket that stays
		l.unix, l.file = nil, nil
	}
}

// keepListening restores the lock and the sockets when they are removed, until ctx ends. It calls restored when the main socket is back.
func (d *daemon) keepListening(ctx context.Context, s *sockets, restored func()) {
	checks := time.NewTicker(socketCheckInterval)
	defer checks.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-checks.C:
		}
		opened, err := s.listen()
		switch {
		case errors.Is(err, ErrRunning):
			// The user could neither see nor eject this daemon's sessions. Their shims join the other one at their next call.
			d.stop(errors.New("its lock was removed, and another daemon has taken over"))
		case err != nil && !failing:
			d.log.Error("the socket was removed, and cannot be restored yet", "error", err)
		case opened:
			restored()
			d.log.Warn("the socket was removed, and is restored", "pid", os.Getpid(), "socket", d.socket.Path)
		}
		failing = err != nil
	}
}

// accept serves each connection in a goroutine of its own, until the listener is closed.
func (d *daemon) accept(ctx context.Context, listener *net.UnixListener, connections *sync.WaitGroup) {
	for {
		conn, err := listener.AcceptUnix()
		switch {
		case err == nil:
			connections.Go(safe.Func(func() { d.serve(ctx, conn) }))
		case errors.Is(err, net.ErrClosed):
			return
		default: // probably out of file descriptors, until a client disconnects
			d.log.Error("a connection could not be accepted", "error", err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}
