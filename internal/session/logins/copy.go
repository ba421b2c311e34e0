package logins

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"cdmcp-mux/internal/base/safe"
)

// closeTimeout bounds the last look at a fork's logins.
const closeTimeout = 3 * time.Second

// Copy is one session's logins in one browser context.
type Copy struct {
	// CookieSet runs on the CDP reader when a response has set a cookie. Set it before the first tab.
	CookieSet func()

	replica   *replica
	home      *Profile // of its browser
	finishing atomic.Bool

	checkpoint   *Checkpoint // guarded by the turn
	checkpointed int         // the version of noted that it has

	// replica.mu guards the fields below.
	visited     visited
	tabs        map[*Tab]bool
	tabChanges  changes // to sessionStorage, since it was last saved
	deviceBound visited
}

func (r *replica) newCopy(home *Profile) *Copy {
	c := &Copy{replica: r, home: home, tabs: map[*Tab]bool{}, tabChanges: changes{}}
	r.locked(func() { r.copies[c] = true })
	return c
}

// Join returns the logins of a session whose pages are in the default context.
// previous is what the session had in a browser that has ended, or nil. What that stored is then looked for in this one.
func (p *Profile) Join(ctx context.Context, previous *Copy) (c *Copy, err error) {
	if p.dir == "" {
		return p.Blank(ctx, p.own.jar, nil)
	}
	err = p.own.do(ctx, func() error {
		if err := p.restore(ctx); err != nil {
			return err
		}
		if err := p.keepOpen(ctx); err != nil {
			return err
		}
		if err := p.own.receive(ctx); err != nil {
			return err
		}
		c = p.own.newCopy(p)
		if err := p.own.openWorkerPlaces(ctx); err != nil {
			p.own.locked(func() { delete(p.own.copies, c) })
			return err
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.sharers++; !p.polling {
			p.polling = true
			time.AfterFunc(time.Second, safe.Func(p.poll))
		}
		return nil
	})
	if err == nil && previous != nil {
		c.takeOver(previous)
	}
	return c, err
}

func (c *Copy) takeOver(previous *Copy) {
	var places visited
	var inTabs changes
	previous.replica.locked(func() { places, inTabs = slices.Clone(previous.visited), maps.Clone(previous.tabChanges) })
	c.replica.locked(func() {
		c.tabChanges = inTabs
		for _, place := range places {
			c.noteVisit(place)
		}
	})
}

// noteVisit records that a page is at the place. The caller holds replica.mu.
func (c *Copy) noteVisit(place Place) {
	if !c.visited.has(place) {
		c.replica.noted.version++
	}
	c.visited.add(place)
	c.replica.visited.add(place)
	c.replica.dirty.add(place)
}

// markShownDirty is for the places at which pages are running. The caller holds replica.mu.
func (c *Copy) markShownDirty() {
	for t := range c.tabs {
		for _, f := range t.frames {
			c.replica.dirty.add(f.place)
		}
	}
}

// takeTabChanges removes the wanted changes to sessionStorage, and returns them. The caller has the turn, and holds replica.mu.
func (c *Copy) takeTabChanges(isWanted func(Key) bool) changes {
	taken := c.changesInTabs().filter(isWanted)
	maps.DeleteFunc(c.tabChanges, func(key Key, _ change) bool { return isWanted(key) })
	return taken
}

// changesInTabs returns how sessionStorage differs from the base. The caller has the turn, and holds replica.mu.
func (c *Copy) changesInTabs() changes {
	changed := changes{}
	for key, latest := range c.tabChanges {
		if before := c.replica.base.entry(key); !sameValue(before, latest.after) {
			changed[key] = change{before, latest.after}
		}
	}
	return changed
}

// HasVisited reports whether any of its pages has been to a site.
func (c *Copy) HasVisited() (has bool) {
	c.replica.locked(func() { has = len(c.visited) > 0 })
	return has
}

// BeforeCall gives the pages what other contexts have been given by shared sites: a script reads a stored token before it sends a request.
func (c *Copy) BeforeCall(ctx context.Context) error {
	if !c.replica.usesShared.Load() {
		return nil
	}
	return c.replica.catchUp(ctx)
}

// AfterCall starts the work that would have slowed the call down. It does not block.
func (c *Copy) AfterCall() {
	if unused := c.replica.prepared.Swap(nil); unused != nil {
		unused.close()
	}
	c.copyOtherCookiesSoon()
	if r := c.replica; r.usesShared.Load() {
		r.locked(c.markShownDirty)
		r.exchangeSoon()
	}
}

// Close saves what must outlive the session. It calls closePages, which also ends a context of the session's own.
func (c *Copy) Close(closePages func()) error {
	r, p := c.replica, c.home
	r.locked(c.markShownDirty)
	if r.isOwn() {
		closePages()
		return c.leave()
	}
	defer closePages()
	if r.profile == nil {
		return nil
	}
	defer func() { // only now, so that the others wait for its last changes
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.forks, r)
	}()
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return r.do(ctx, func() error {
		r.closed = true
		if r.usesShared.Load() {
			if err := r.publish(ctx, sharedPlaces); err != nil {
				return err
			}
			if err := p.store(); err != nil {
				return err
			}
		}
		return r.noteSpentTokens(ctx)
	})
}

// leave ends a session's use of the default context.
func (c *Copy) leave() error {
	r, p := c.replica, c.home
	ctx, cancel := context.WithTimeout(context.Background(), CopyTimeout)
	defer cancel()
	return r.do(context.Background(), func() error { // all work in the queue has its own timeout
		err := r.publish(ctx, everyPlace)
		p.mu.Lock()
		p.sharers--
		isLast := p.sharers == 0
		p.mu.Unlock()
		r.locked(func() {
			if delete(r.copies, c); isLast { // storage is again written only when a tab goes there
				r.base, r.opened = r.base.filter(Key.isCookie), map[Place]State{}
				clear(r.checkedForWorker)
				r.usesShared.Store(false)
				maps.DeleteFunc(r.watchers, func(_ Place, u *utilityPage) bool { u.close(); return true })
			}
		})
		if err != nil {
			return err
		}
		return p.store()
	})
}
