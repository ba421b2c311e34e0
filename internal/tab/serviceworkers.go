package tab

import (
	"context"
	"time"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/browser/cdp"
)

// serviceWorkerTimeout bounds the wait for a worker's answer. One that is stopped or busy gives none.
const serviceWorkerTimeout = time.Second

// serviceWorkers extends a tab's emulated network to the service workers of its context, which send requests of their own.
// They are attached only meanwhile, because an attached one never stops. Tab.mu guards the fields.
type serviceWorkers struct {
	// watcher is a browser-level session. The page's own would attach a worker only after it has answered a navigation.
	watcher  *cdp.Session
	attached map[*cdp.Session]struct{}
}

// bypassesWorkers reports whether requests must go around service workers.
// URL patterns do not see a worker's requests, and the profile's workers also serve the user and other sessions.
func (t *Tab) bypassesWorkers() bool {
	urls := t.settings.URLs
	return len(urls.Allowed)+len(urls.Blocked) > 0 || t.InProfile() && t.emulation.Network != ""
}

// applyBypass is for each frame whose network changes. The caller holds t.mu.
func (t *Tab) applyBypass(frame *cdp.Session) {
	cdp.Post(frame, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: t.bypassesWorkers()})
}

// updateServiceWorkers gives the workers the tab's current network, and lets them go if none is emulated.
func (t *Tab) updateServiceWorkers(ctx context.Context) error {
	isNeeded := read(t, func() bool { return t.emulation.Network != "" && !t.bypassesWorkers() })
	watcher := read(t, func() *cdp.Session { return t.workers.watcher })
	if isNeeded && watcher == nil {
		if err := t.watchServiceWorkers(ctx); err != nil {
			return err
		}
	}
	var replies []cdp.Pending
	t.update(func() {
		for s := range t.workers.attached {
			replies = append(replies, t.emulation.Network.apply(s, URLPatterns{})...)
		}
	})
	_ = within(ctx, serviceWorkerTimeout, func(ctx context.Context) error { return cdp.All(ctx, replies...) }) // a worker may have gone
	if !isNeeded {
		t.update(t.releaseServiceWorkers)
	}
	return nil
}

// releaseServiceWorkers detaches the watcher, and with it every worker. The caller holds t.mu.
func (t *Tab) releaseServiceWorkers() {
	if t.workers.watcher != nil {
		t.workers.watcher.Detach()
		t.workers.watcher = nil
	}
}

func (t *Tab) watchServiceWorkers(ctx context.Context) error {
	root := t.session.Root()
	attached, err := cdp.Call(ctx, root, target.AttachToBrowserTarget, cdptypes.Empty{})
	if err != nil {
		return err
	}
	watcher := root.Child(attached.SessionID)
	watcher.Handle(func(event cdp.Event) {
		cdp.On(event, target.TargetCreated, func(e *target.EventTargetCreated) {
			if e.TargetInfo.BrowserContextID == t.ContextID {
				cdp.Post(watcher, target.AttachToTarget, target.AttachToTargetParams{TargetID: e.TargetInfo.TargetID, Flatten: new(true)})
			}
		})
		cdp.On(event, target.AttachedToTarget, func(e *target.EventAttachedToTarget) { t.serviceWorkerAttached(watcher.Child(e.SessionID)) })
	})
	t.update(func() { t.workers.watcher = watcher })
	forget := t.session.AfterEnd(watcher.Detach)
	watcher.AfterEnd(func() { forget() })
	// Auto-attach would also take other sessions' workers, and one that is detached as it starts may never run.
	if err := cdp.Do(ctx, watcher, target.SetDiscoverTargets, target.SetDiscoverTargetsParams{Discover: true, Filter: target.Filter{{Type: "service_worker"}}}); err != nil {
		return err
	}
	return cdp.Do(ctx, watcher, target.GetTargetInfo, target.GetTargetInfoParams{}) // its answer follows the attachment of the running workers
}

func (t *Tab) serviceWorkerAttached(s *cdp.Session) {
	t.update(func() {
		t.workers.attached[s] = struct{}{}
		cdp.Post(s, network.Enable, network.EnableParams{MaxTotalBufferSize: new(int64(0)), MaxResourceBufferSize: new(int64(0))})
		drop(t.emulation.Network.apply(s, URLPatterns{}))
	})
	s.AfterEnd(func() { t.update(func() { delete(t.workers.attached, s) }) })
}
