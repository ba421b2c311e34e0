package session

import (
	"context"
	"sync"
	"sync/atomic"

	"cdmcp-mux/internal/session/logins"
	"cdmcp-mux/upstream"
)

// common is what the sessions in one browser have between them.
type common struct {
	browser *upstream.Browser
	// copier is the session that filled the browser's one clipboard last.
	copier atomic.Pointer[Session]

	profile profile
	tracing traceLease

	mu    sync.Mutex  // guards spare
	spare chan *realm // delivers once: the spare, or nil if it could not be made
}

func (h *Host) commonOf(browser *upstream.Browser) *common {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.commons[browser] == nil {
		h.commons[browser] = &common{browser: browser, profile: profile{browser: browser}}
		browser.Root().AfterEnd(func() {
			h.mu.Lock()
			defer h.mu.Unlock()
			delete(h.commons, browser)
		})
	}
	return h.commons[browser]
}

// prepareSpare makes a context with a blank tab for whoever comes next, which
// saves them the start of a renderer. A visible browser would show its window.
func (c *common) prepareSpare() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.spare != nil || !c.browser.Headless() {
		return
	}
	spare := make(chan *realm, 1)
	c.spare = spare
	go func() { spare <- c.newSpare() }()
}

func (c *common) newSpare() *realm {
	ctx, cancel := context.WithTimeout(context.Background(), storageTimeout)
	defer cancel()
	r, err := newRealm(c.browser, "")
	if err != nil {
		return nil
	}
	// localStorage is slow to copy, so it is copied now. Cookies are quick, and are copied when the spare is taken.
	if r.seeded, err = c.profile.savedOrigins(ctx); err == nil {
		_, err = r.context.Jar().Write(ctx, logins.State{Origins: r.seeded})
	}
	if err == nil {
		r.showBlank, err = r.context.NewSparePage()
	}
	if err != nil {
		r.context.Dispose()
		return nil
	}
	return r
}

// takeSpare returns the spare if it has just this localStorage, waiting for one that is being made.
// One that has other is kept for a session that wants that, unless the profile has moved on.
func (c *common) takeSpare(ctx context.Context, origins []logins.Origin) *realm {
	if saved, err := c.profile.savedOrigins(ctx); err != nil || !logins.SameOrigins(saved, origins) {
		return nil
	}
	c.mu.Lock()
	spare := c.spare
	c.spare = nil
	c.mu.Unlock()
	if spare == nil {
		return nil
	}
	var r *realm
	select {
	case r = <-spare:
	case <-ctx.Done():
		go func() {
			if unwanted := <-spare; unwanted != nil {
				unwanted.context.Dispose()
			}
		}()
	}
	if r != nil && (!logins.SameOrigins(r.seeded, origins) || r.showBlank(ctx) != nil) {
		r.context.Dispose()
		return nil
	}
	return r
}

// clipboard is one session's view of the browser's clipboard.
type clipboard struct {
	common  *common
	session *Session
}

func (c clipboard) Copied()      { c.common.copier.Store(c.session) }
func (c clipboard) IsOurs() bool { return c.common.copier.Load() == c.session }
