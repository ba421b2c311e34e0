package session

import (
	"sync"
	"sync/atomic"

	"cdmcp-mux/upstream"
)

// common is what the sessions in one browser have between them.
type common struct {
	browser *upstream.Browser
	// copier is the session that filled the browser's one clipboard last.
	copier atomic.Pointer[Session]

	mu    sync.Mutex  // guards spare
	spare chan *realm // delivers once: the spare, or nil if it could not be made
}

func (h *Host) commonOf(browser *upstream.Browser) *common {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.commons[browser] == nil {
		h.commons[browser] = &common{browser: browser}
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
	go func() {
		r, err := newRealm(c.browser, "")
		if err == nil {
			if _, err = r.context.NewPage(); err != nil {
				r.context.Dispose()
				r = nil
			}
		}
		spare <- r
	}()
}

// takeSpare returns the spare, waiting for one that is being made, or nil.
func (c *common) takeSpare() *realm {
	c.mu.Lock()
	spare := c.spare
	c.spare = nil
	c.mu.Unlock()
	if spare == nil {
		return nil
	}
	return <-spare
}

// clipboard is one session's view of the browser's clipboard.
type clipboard struct {
	common  *common
	session *Session
}

func (c clipboard) Copied()      { c.common.copier.Store(c.session) }
func (c clipboard) IsOurs() bool { return c.common.copier.Load() == c.session }
