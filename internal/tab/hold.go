package tab

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/browser/cdp"
)

// HoldNavigation makes the current action, here or in a new popup's opener, wait while its navigation awaits a site decision.
// Call release with nil or the refusal. It reports whether an action is still running and will return that refusal.
func (t *Tab) HoldNavigation() (release func(refusal error) (reported bool)) {
	tabs := []*Tab{t}
	opener := read(t, func() *Tab { return t.opener })
	isNewPopup := opener != nil && read(t, func() bool { return t.main.commits == 0 })
	if isNewPopup {
		tabs = append(tabs, opener)
	}
	var held []*action
	for _, t := range tabs {
		t.update(func() {
			if t.action != nil {
				t.action.holds++
				held = append(held, t.action)
			}
		})
	}
	return func(refusal error) (reported bool) {
		for _, a := range held {
			a.tab.update(func() {
				if a.holds--; refusal != nil {
					a.refusal = refusal
				}
				reported = reported || a.tab.action == a
			})
		}
		if refusal != nil && isNewPopup {
			cdp.Post(t.session.Root(), target.CloseTarget, target.CloseTargetParams{TargetID: t.Target})
		}
		return reported
	}
}

// isHeld reports whether a navigation of the current action awaits a site decision. The caller holds t.mu.
func (t *Tab) isHeld() bool { return t.action != nil && t.action.holds > 0 }

// WithTimeout is context.WithTimeoutCause, but restarts the timeout if it expires during HoldNavigation, which has its own timeout.
func (t *Tab) WithTimeout(ctx context.Context, timeout time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(timeout, safe.Func(func() {
		if read(t, t.isHeld) && t.await(ctx, func() bool { return !t.isHeld() }) == nil {
			_ = wait.Sleep(ctx, timeout)
		}
		cancel(cause)
	}))
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

// settleHeld settles, waits for any navigation that awaits a site decision, and then settles again.
func (a *action) settleHeld(ctx context.Context) error {
	t := a.tab
	err := a.settle(ctx)
	if err == nil && read(t, t.isHeld) {
		if err = t.await(ctx, func() bool { return !t.isHeld() }); err == nil && a.refused() == nil {
			err = a.settle(ctx)
		}
	}
	a.settled = err == nil
	return err
}

func (a *action) refused() error { return read(a.tab, func() error { return a.refusal }) }
