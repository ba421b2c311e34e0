// Package upstream keeps the daemon's browsers: one per profile, launched when
// a session first needs it and shared by all whose launch options allow.
package upstream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"cdmcp-mux/internal/base/progress"
	"cdmcp-mux/internal/browser/extbridge"
	"cdmcp-mux/internal/wire"
)

var (
	// ErrInUse means that other sessions hold the profile's browser, which is not as this one needs it.
	ErrInUse = errors.New("this profile's browser is in use")

	errClosed = errors.New("the daemon is shutting down")
)

// Pool is the daemon's browsers.
type Pool struct {
	// Extensions are the Chrome profiles that have come by themselves.
	Extensions *extbridge.Hub

	log  *slog.Logger
	life context.Context // ends launches when the pool closes
	end  context.CancelFunc

	mu       sync.Mutex          // guards browsers and each one's holders; never held while waiting
	browsers map[string]*Browser // by profile folder, or remote.key
}

// NewPool returns a pool without browsers.
func NewPool(log *slog.Logger) *Pool {
	p := &Pool{Extensions: extbridge.NewHub(), log: log, browsers: map[string]*Browser{}}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// Lease is one session's hold on a browser. While there is one, the browser is not relaunched for another client.
type Lease struct {
	Browser *Browser
	// Notice tells the client how the browser differs from what it would expect, if it does.
	Notice string

	pool   *Pool
	holder string
}

// Acquire returns the browser that serves the request, launching it if need be.
// The holder's name is what other clients are told when their options conflict.
func (p *Pool) Acquire(ctx context.Context, request Request, holder string) (*Lease, error) {
	running, err := p.remoteFor(ctx, request.Launch)
	if err != nil {
		return nil, err
	}
	lease, err := p.join(request, running, holder)
	if err != nil {
		return nil, err
	}
	if running != nil && running.delayNotice != "" {
		defer time.AfterFunc(time.Second, func() { progress.Say(ctx, running.delayNotice) }).Stop()
	}
	select {
	case <-lease.Browser.launched:
		err = lease.Browser.launchErr
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		lease.Release()
		return nil, err
	}
	return lease, nil
}

func (p *Pool) join(request Request, running *remote, holder string) (_ *Lease, err error) {
	var wanted plan
	if running == nil {
		wanted = request.plan() // it reads the disk, so before the lock
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		return nil, errClosed
	}
	lease := &Lease{pool: p, holder: holder}
	if running != nil {
		lease.Browser = p.connected(running)
	} else if lease.Browser, err = p.launchedFor(wanted); err == nil {
		lease.Notice = request.notice(lease.Browser.command)
	} else {
		return nil, err
	}
	lease.Browser.holders[lease] = struct{}{}
	return lease, nil
}

// connected returns the one connection to a running browser.
func (p *Pool) connected(running *remote) *Browser {
	if b := p.browsers[running.key]; b != nil && !b.ended() {
		return b
	}
	maps.DeleteFunc(p.browsers, func(_ string, b *Browser) bool { return b.remote != nil && b.ended() })
	b := newBrowser()
	b.remote = running
	p.start(running.key, b)
	return b
}

func (p *Pool) launchedFor(wanted plan) (*Browser, error) {
	b := p.browsers[wanted.command.Profile]
	usable := b != nil && !b.ended()
	if usable && len(b.holders) == 0 {
		usable = wanted.err == nil && sameLaunch(wanted.command, b.command)
	}
	if usable {
		if conflict := wanted.conflict(b.command); conflict != "" {
			return nil, fmt.Errorf("%w by %s, and %s. Start this client with --profile NAME to give it a browser of its own",
				ErrInUse, b.holderNames(), conflict)
		}
		return b, nil
	}
	if wanted.err != nil {
		return nil, wanted.err
	}
	b = newBrowser()
	b.command = wanted.command
	p.start(b.command.Profile, b)
	return b, nil
}

// start starts a browser once its predecessor, if any, has let go of the profile.
func (p *Pool) start(key string, b *Browser) {
	predecessor := p.browsers[key]
	diedYoung := predecessor != nil && predecessor.ended() && !predecessor.retired.Load() && time.Since(predecessor.born) < shortLife
	p.browsers[key] = b
	go func() {
		defer close(b.launched)
		if predecessor != nil {
			predecessor.close()
		}
		if b.launchErr = b.backOff(p.life, p.log, predecessor, diedYoung); b.launchErr != nil {
			return
		}
		b.born = time.Now()
		if b.launchErr = b.start(p.life); b.launchErr != nil {
			p.log.Error("browser failed to start", "error", b.launchErr)
			return
		}
		var log *slog.Logger
		if b.remote != nil {
			log = p.log.With("endpoint", b.remote.name)
			log.Info("browser connected", "version", b.version)
		} else {
			log = p.log.With("pid", b.process.PID())
			log.Info("browser started", "version", b.version, "headless", b.command.Headless, "profile", b.command.Profile)
			go b.keepFocus(log)
		}
		b.Root().AfterEnd(func() { log.Info("browser ended", "reason", b.Root().Err().Error()) })
		go b.watchPulse()
	}()
}

// CloseIfUnused ends the lease's browser unless a session holds it. Call it after Release.
func (l *Lease) CloseIfUnused() {
	l.pool.mu.Lock()
	unused := len(l.Browser.holders) == 0
	l.Browser.retired.Store(unused)
	l.pool.mu.Unlock()
	if unused {
		l.Browser.close()
	}
}

// Release lets go of the browser, which stays for the next session.
func (l *Lease) Release() {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	delete(l.Browser.holders, l)
}

func (b *Browser) holderNames() string {
	var names []string
	for lease := range b.holders {
		names = append(names, lease.holder)
	}
	slices.Sort(names)
	const most = 3
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("%d more", len(names)-most))
	}
	return strings.Join(names, ", ")
}

func (p *Pool) all() (browsers []*Browser) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, profile := range slices.Sorted(maps.Keys(p.browsers)) {
		browsers = append(browsers, p.browsers[profile])
	}
	return browsers
}

// Status describes the browsers that are starting or running.
func (p *Pool) Status(ctx context.Context) []wire.BrowserStatus {
	statuses := []wire.BrowserStatus{}
	for _, b := range p.all() {
		if !b.ended() {
			statuses = append(statuses, b.status(ctx))
		}
	}
	return statuses
}

// Close shuts every browser down and returns once they have gone.
func (p *Pool) Close() {
	p.end()
	var closing sync.WaitGroup
	for _, b := range p.all() {
		closing.Go(b.close)
	}
	closing.Wait()
	p.Extensions.Close()
}
