package logins

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/policy/hostname"
)

// sharePatience is the longest that a context waits for another's changes. A page can keep its own context busy.
const sharePatience = time.Second

// maxWatchers bounds a context's utility pages that stay open, each in a process of its own.
const maxWatchers = 6

// Share makes a host's login one for the profile and all forks, or ends that. It reports whether anything has changed.
func (p *Profile) Share(ctx context.Context, host string, isShared bool) (hasChanged bool, err error) {
	p.collect(ctx, p.own) // what was shared until now
	err = p.use(ctx, func() error {
		p.mu.Lock()
		if hasChanged = slices.Contains(p.shared, host) != isShared; hasChanged {
			p.shared = slices.DeleteFunc(slices.Clone(p.shared), func(other string) bool { return other == host })
			if isShared {
				p.shared = append(p.shared, host)
			}
			p.version++
		}
		p.mu.Unlock()
		return p.store()
	})
	for _, r := range p.replicas() {
		isTheirs := r.sharedKeys()
		r.locked(func() {
			for _, place := range r.visited {
				if isTheirs(place.key()) {
					r.dirty.add(place)
					r.usesShared.Store(true)
				}
			}
		})
	}
	p.announce(nil)
	return hasChanged, err
}

// IsShared reports whether a host's login is one for the profile and all forks.
func (p *Profile) IsShared(host string) bool {
	return Key{kind: cookieKind, domain: host}.belongsTo(p.sharedHosts())
}

// isSharedURL reports whether a request may carry a shared site's cookies.
func (r *replica) isSharedURL(url string) bool {
	if r.profile == nil {
		return false
	}
	return slices.ContainsFunc(r.profile.sharedHosts(), func(host string) bool { return hostname.Site(host) == siteOf(url) })
}

// awaitOthers runs f in each replica's turn, and waits for it only so long. It does not wait for one that is stuck already.
func awaitOthers(ctx context.Context, others []*replica, patience time.Duration, f func(context.Context, *replica) error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var running []chan struct{}
	for _, r := range others {
		if since := r.busySince.Load(); since != nil && time.Since(*since) > patience {
			continue
		}
		done := make(chan struct{})
		running = append(running, done)
		safe.Go(func() {
			defer close(done)
			r.inBackground(func(ctx context.Context) error { return f(ctx, r) })
		})
	}
	for _, done := range running {
		_ = wait.For(ctx, done) // what comes later is passed on then
	}
}

// collect brings what the other contexts have changed of the shared sites into the saved state.
func (p *Profile) collect(ctx context.Context, except *replica) {
	asked := time.Now()
	others := slices.DeleteFunc(p.replicas(), func(r *replica) bool { return r == except || !r.usesShared.Load() })
	awaitOthers(ctx, others, sharePatience, func(ctx context.Context, r *replica) error {
		if r.published.After(asked) { // one pass serves all the requests that wait for it
			return nil
		}
		return r.publish(ctx, sharedPlaces)
	})
}

// catchUp gives the context what the others have been given by shared sites.
func (r *replica) catchUp(ctx context.Context) error {
	r.usesShared.Store(true)
	r.profile.collect(ctx, r)
	return r.do(ctx, func() error {
		if _, _, version := r.profile.snapshot(); version == r.received {
			return nil
		}
		return r.exchange(ctx)
	})
}

// exchangeSoon runs exchange in the background, once for all the calls that come before it starts. It does not block.
func (r *replica) exchangeSoon() {
	if r.willExchange.Swap(true) {
		return
	}
	safe.Go(func() {
		started := false
		r.inBackground(func(ctx context.Context) error {
			started = true
			r.willExchange.Store(false)
			return r.exchange(ctx)
		})
		if !started {
			r.willExchange.Store(false)
		}
	})
}

// exchange makes what is live equal in the context and in the saved state. The caller has the turn.
func (r *replica) exchange(ctx context.Context) error {
	if !r.isOwn() || r.profile.isInUse() {
		if err := r.publish(ctx, sharedPlaces); err != nil {
			return err
		}
	}
	return r.receive(ctx)
}

// extent is which storage a publish reads.
type extent bool

const (
	sharedPlaces extent = false
	everyPlace   extent = true // for the default context
)

// publish moves the context's live changes into the saved state. The caller has the turn.
func (r *replica) publish(ctx context.Context, reads extent) error {
	r.published = time.Now()
	isShared := r.sharedKeys()
	if err := r.publishCookies(ctx); err != nil {
		return err
	}
	var places []Place
	inTabs := changes{}
	r.locked(func() {
		for c := range r.copies {
			maps.Copy(inTabs, c.takeTabChanges(isShared))
			if reads == everyPlace {
				c.markShownDirty()
			}
		}
		r.dirty = slices.DeleteFunc(r.dirty, func(place Place) bool {
			isDue := reads == everyPlace || isShared(place.key())
			if isDue {
				places = append(places, place)
			}
			return isDue
		})
	})
	r.share(inTabs)
	r.adjustWatchers(ctx, places)
	return r.visit(ctx, places, func(u *utilityPage, place Place) error {
		changed, err := r.openAndRead(ctx, u, place)
		if err == nil {
			r.share(changed)
			return nil
		}
		r.profile.log.Warn("a site's storage was not saved", "error", err)
		r.stopWatching(place)
		return errors.Join(context.Cause(ctx), r.jar.Browser.Err()) // otherwise the other places go on
	})
}

func (r *replica) publishCookies(ctx context.Context) error {
	changed, err := r.readCookies(ctx)
	if err != nil {
		return err
	}
	dropped := changed.filter(func(key Key) bool { return changed[key].after == nil && changed[key].before.expires == 0 })
	if r.isOwn() && len(dropped) > 0 && !r.profile.isKeptOpen(ctx) { // by Chrome, with the last window; receive puts them back
		r.rebase(dropped)
		r.received = 0
		maps.DeleteFunc(changed, func(key Key, _ change) bool { _, found := dropped[key]; return found })
	}
	r.share(changed.filter(r.liveKeys()))
	return nil
}

// share puts changes that the context has into the saved state. The caller has the turn.
func (r *replica) share(changed changes) {
	r.rebase(changed)
	taken, _ := r.profile.update(changed, everySite, r)
	if len(taken) < len(changed) { // the saved state has newer values
		r.received = 0
	}
}

// receive writes what is live and differs from the saved state. A place that no tab has been to waits for one. The caller has the turn.
func (r *replica) receive(ctx context.Context) error {
	saved, shared, version := r.profile.snapshot()
	if version == r.received {
		return nil
	}
	isSharedSite := func(site string) bool {
		return slices.ContainsFunc(shared, func(host string) bool { return hostname.Site(host) == site })
	}
	for more := true; more; {
		var err error
		if more, err = r.copyCookies(ctx, isSharedSite); err != nil {
			return err
		}
	}
	var opened map[Place]State
	r.locked(func() { opened = maps.Clone(r.opened) })
	isLive := r.liveKeys()
	isDue := func(key Key) bool {
		return (key.isCookie() || opened[key.place] != nil && key.kind != omissionKind) && isLive(key)
	}
	due := diff(r.base.filter(isDue), saved.filter(isDue))
	if err := r.jar.changeCookies(ctx, due); err != nil {
		return err
	}
	r.rebase(due.filter(func(key Key) bool { return key.isCookie() || key.kind == sessionItem }))
	stored := due.filter(func(key Key) bool { return key.isStorage() && key.kind != sessionItem })
	err := r.visit(ctx, stored.places(), func(u *utilityPage, place Place) error {
		here := stored.filter(func(key Key) bool { return key.place == place })
		if err := u.write(ctx, place, here); err != nil {
			return err
		}
		if r.rebase(here); r.isOwn() {
			r.profile.noteWritten(place)
		}
		return nil
	})
	for _, t := range r.tabs() {
		t.pass(due.filter(r.sharedKeys()))
	}
	if err == nil && r.isOwn() {
		err = r.openWorkerPlaces(ctx)
	}
	if err == nil {
		r.received = version
	}
	return err
}

// adjustWatchers keeps a utility page at each of these places that is shared, and at none that is no longer. The caller has the turn.
// A place without one is still read after each call.
func (r *replica) adjustWatchers(ctx context.Context, places []Place) {
	isShared := r.sharedKeys()
	for place, u := range r.watchers {
		if !isShared(place.key()) || u.session.Err() != nil {
			r.stopWatching(place)
		}
	}
	for _, place := range places {
		if !isShared(place.key()) || r.watchers[place] != nil || len(r.watchers) >= maxWatchers {
			continue
		}
		u, err := r.jar.openUtilityPage(ctx, func() {
			r.locked(func() { r.dirty.add(place) })
			r.exchangeSoon()
		})
		if err != nil {
			return
		}
		if r.watchers[place] = u; u.watch(ctx, place) != nil {
			r.stopWatching(place)
		}
	}
}

func (r *replica) stopWatching(place Place) {
	if u := r.watchers[place]; u != nil {
		u.close()
		delete(r.watchers, place)
	}
}
