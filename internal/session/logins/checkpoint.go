package logins

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/chromedp/cdproto/network"

	"cdmcp-mux/internal/browser/cdp"
)

// idlePerRead keeps a page that never stops writing to IndexedDB from having it read all the time.
const idlePerRead = 8

// Checkpoint lets a context go on as the same user in another browser. It has the sites that the context has used; the others come from the profile.
type Checkpoint struct {
	visited visited
	// given is what the context had from the profile, so that keeping a login still stores only what it has changed.
	given, current State
}

type checkpointFile struct {
	Visited []Place      `json:"visited"`
	Given   storageState `json:"given"`
	Current storageState `json:"current"`
}

// MarshalJSON implements json.Marshaler.
func (c *Checkpoint) MarshalJSON() ([]byte, error) {
	return json.Marshal(checkpointFile{c.visited, c.given.storageState(), c.current.storageState()})
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Checkpoint) UnmarshalJSON(encoded []byte) error {
	var file checkpointFile
	err := json.Unmarshal(encoded, &file)
	given, errGiven := file.Given.state()
	current, errCurrent := file.Current.state()
	*c = Checkpoint{file.Visited, given, current}
	return errors.Join(err, errGiven, errCurrent)
}

// LeftOut names what the context had stored, and cannot be given again.
func (c *Checkpoint) LeftOut() (things []string) {
	for _, key := range c.current.filter(func(key Key) bool { return key.kind == omissionKind }).sortedKeys() {
		things = append(things, "at "+key.place.Origin+", "+key.name)
	}
	return things
}

// sitesOf returns the sites of the places, and of the keys.
func sitesOf(places visited, keys ...iter.Seq[Key]) map[string]bool {
	sites := map[string]bool{}
	for _, place := range places {
		sites[place.key().site()] = true
	}
	for _, each := range keys {
		for key := range each {
			sites[key.site()] = true
		}
	}
	return sites
}

// restore replaces the used sites in a new replica's source, except those that are shared. The checkpoint may be nil.
func (c *Checkpoint) restore(r *replica) {
	if c == nil {
		return
	}
	r.checkpointSites = sitesOf(c.visited, maps.Keys(c.given), maps.Keys(c.current))
	isShared := r.sharedKeys()
	isUnshared := func(key Key) bool { return !isShared(key) }
	r.source = r.source.filter(func(key Key) bool { return !r.checkpointSites[key.site()] || isShared(key) })
	maps.Copy(r.source, c.current.filter(isUnshared))
	r.restored = diff(c.given, c.current).filter(isUnshared)
}

// sinceFork adds the changes from before a restore to those since. The caller has the turn.
func (r *replica) sinceFork(changed changes) changes {
	all := maps.Clone(changed)
	for key, earlier := range r.restored {
		if later, found := changed[key]; found {
			earlier.after = later.after
		}
		all[key] = earlier
	}
	return all
}

// Checkpoint returns what the context is known to have, without asking the browser. It is the same pointer until that changes.
// It is nil for a profile's own context, which keeps its logins itself.
func (c *Copy) Checkpoint(ctx context.Context) (latest *Checkpoint, err error) {
	r := c.replica
	if r.isOwn() || !c.isFollowed() {
		return nil, nil
	}
	err = r.do(ctx, func() error {
		var start, now State
		var places visited
		r.locked(func() {
			if c.checkpoint != nil && c.checkpointed == r.noted.version {
				return
			}
			c.checkpointed, places = r.noted.version, slices.Clone(c.visited)
			start = r.source.filter(func(key Key) bool {
				return key.isStorage() && r.opened[key.place] == nil || key.kind == omissionKind
			})
			for _, cookies := range r.uncopied {
				maps.Copy(start, cookies)
			}
			maps.Copy(start, r.base)
			now = r.noted.over(start)
			now.apply(c.changesInTabs())
		})
		if start != nil {
			given := start.with(r.restored.undone())
			used := sitesOf(places, maps.Keys(diff(given, now)))
			maps.Copy(used, r.checkpointSites)
			isUsed := func(key Key) bool { return used[key.site()] }
			c.checkpoint = &Checkpoint{places, given.filter(isUsed), now.filter(isUsed)}
		}
		latest = c.checkpoint
		return nil
	})
	return latest, err
}

// isFollowed is false in the user's own browser profile, of which we store nothing.
func (c *Copy) isFollowed() bool { return c.replica.jar.Context != "" || c.replica.isOwn() }

// Refresh reads the changes that events do not carry. With isLast it does not put off a slow read.
func (c *Copy) Refresh(ctx context.Context, isLast bool) error {
	if !c.isFollowed() {
		return nil
	}
	r, tabs := c.replica, c.replica.tabs()
	for _, t := range tabs {
		t.resumeFollowing(ctx)
	}
	return r.do(ctx, func() error {
		if r.isOwn() {
			r.publishNoted()
		} else if err := r.refreshCookies(ctx, tabs); err != nil {
			return err
		}
		if !isLast && time.Now().Before(r.nextRead) {
			return nil
		}
		began := time.Now()
		defer func() { r.nextRead = time.Now().Add(idlePerRead * time.Since(began)) }()
		return r.refreshPlaces(ctx)
	})
}

// refreshCookies reads all of many cookies only if those of an open page have changed, since that takes the browser long. The caller has the turn.
func (r *replica) refreshCookies(ctx context.Context, tabs []*Tab) error {
	var isDue bool
	r.locked(func() { isDue, r.noted.hasNewCookie = r.noted.hasNewCookie || r.cookieCount <= eagerCookies, false })
	if !isDue {
		var sum uint32
		for _, t := range tabs {
			listed, _ := cdp.Call(ctx, t.page.Session(), network.GetCookies, network.GetCookiesParams{}) // it may have closed
			for _, c := range listed.Cookies {
				sum += crc32.ChecksumIEEE([]byte(c.Domain + c.Name + c.Value))
			}
		}
		if sum == r.shownCookies {
			return nil
		}
		r.shownCookies = sum
	}
	now, err := r.jar.cookies(ctx)
	if err == nil {
		r.cookieCount = len(now)
		changed := diff(r.base.filter(Key.isCookie), now)
		r.locked(func() { r.noted.replace(Key.isCookie, changed) })
	}
	return err
}

// refreshPlaces reads the places whose changes no event has carried. The caller has the turn.
func (r *replica) refreshPlaces(ctx context.Context) error {
	var places visited
	r.locked(func() { places, r.noted.unread = r.noted.unread, nil })
	return r.visit(ctx, places, func(u *utilityPage, place Place) error {
		var before changes
		r.locked(func() { before = maps.Clone(r.noted.entries) })
		changed, err := r.openAndRead(ctx, u, place)
		if err != nil { // the place's next change tries again
			return cmp.Or(context.Cause(ctx), r.jar.Browser.Err())
		}
		if r.isOwn() {
			r.share(changed)
			changed = changed.filter(func(key Key) bool { return key.kind == omissionKind })
		}
		r.locked(func() {
			isRead := func(key Key) bool {
				return key.isStorage() && key.place == place && r.noted.entries[key] == before[key]
			} // and no event has come since
			r.noted.replace(isRead, changed.filter(isRead))
			delete(r.noted.cleared, place)
		})
		return nil
	})
}

// publishNoted saves the localStorage that the default context's pages have changed. The caller has the turn.
func (r *replica) publishNoted() {
	saved, _, _ := r.profile.snapshot()
	isLocal := func(key Key) bool { return key.kind == localItem }
	var changed changes
	r.locked(func() {
		if len(r.noted.cleared)+len(r.noted.entries) > 0 {
			changed = diff(saved, r.noted.over(saved)).filter(isLocal)
			r.noted.replace(isLocal, nil)
			clear(r.noted.cleared)
		}
	})
	if len(changed) > 0 {
		r.share(changed)
	}
}
