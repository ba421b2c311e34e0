package daemon

import (
	"sync"
	"time"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/config"
)

// startUpGrace is the least time that a new daemon waits for the client that started it.
const startUpGrace = 2 * time.Second

// idleTimer stops the daemon once it has had no holders for the timeout.
type idleTimer struct {
	mu      sync.Mutex
	timer   *time.Timer
	timeout time.Duration // 0 is never
	holders int
	expired bool
	// timeoutSet gets the first timeout and each later one, while mu is held.
	timeoutSet func(time.Duration)
}

func newIdleTimer(timeout *time.Duration, timeoutSet func(time.Duration), expire func()) *idleTimer {
	t := &idleTimer{timeout: config.DefaultIdleTimeout, timeoutSet: timeoutSet}
	if timeout != nil {
		t.timeout = *timeout
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	timeoutSet(t.timeout)
	t.timer = time.AfterFunc(max(t.timeout, startUpGrace), safe.Func(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.holders == 0 && t.timeout > 0 {
			t.expired = true
			expire()
		}
	}))
	return t
}

// hold keeps the daemon alive until release, or reports false if the timer has expired. A non-nil timeout replaces the current one.
func (t *idleTimer) hold(timeout *time.Duration) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.expired {
		return false
	}
	if timeout != nil {
		t.timeout = *timeout
		t.timeoutSet(t.timeout)
	}
	t.holders++
	return true
}

// retire expires the timer now if there are no holders, and reports whether it has expired.
func (t *idleTimer) retire() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.expired = t.expired || t.holders == 0
	return t.expired
}

func (t *idleTimer) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holders--; t.holders == 0 {
		t.timer.Reset(t.timeout)
	}
}

func (t *idleTimer) stop() { t.timer.Stop() }
