package logins

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cdmcp-mux/internal/base/text"
)

// Keeping says what Copy.Keep may store.
type Keeping struct {
	// SignedInAt is the tab in which the user has signed in, or nil. Its sites replace what other sessions have saved since.
	SignedInAt *Tab
	// For the user's own browser, these limit what is read. Otherwise they are nil.
	AllowsOrigin, AllowsCookiesOf func(string) bool
}

// Keep saves logins for later sessions. Its own profile takes what the session has changed, and another profile all that it has of the sites that it visited.
func (c *Copy) Keep(ctx context.Context, p *Profile, how Keeping) (Report, error) {
	r, report := c.replica, Report{}
	c.readTabs(ctx, how.SignedInAt, report)
	var changed changes
	var sites []string
	var all State
	err := r.do(ctx, func() (err error) {
		if changed, sites, err = c.readChanges(ctx, how, report); err != nil {
			return err
		}
		all = r.base.with(changed)
		if r.isOwn() {
			r.share(changed)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if r.isOwn() || c.home != p {
		whole := all.filter(func(key Key) bool {
			if how.AllowsCookiesOf != nil { // the other sites' cookies are the user's
				return key.isUsedBy(sites) && (key.isStorage() || how.AllowsCookiesOf(key.domain))
			}
			return key.isUsedBy(sites) || !r.isOwn() && changed[key].after != nil // an identity provider sets cookies in a redirect, without showing a page
		})
		_, err := p.add(ctx, func(State) changes { return diff(nil, whole) }, everySite, report)
		return report, err
	}
	isShown := how.SignedInAt.showsSite()
	lost, err := p.add(ctx, func(saved State) changes { return changed.completed(all, saved, isShown) }, isShown, report)
	if err != nil {
		return nil, err
	}
	return report, r.do(ctx, func() error {
		isLost := func(key Key) bool { return slices.Contains(lost, key.site()) }
		r.rebase(changed.filter(func(key Key) bool { return !isLost(key) }))
		r.restored = r.restored.filter(isLost)
		maps.Copy(r.checkpointSites, sitesOf(nil, maps.Keys(changed)))
		return nil
	})
}

// completed adds, from all that a context has, what its changes need and the saved state has lost, as by a logout.
// That is a record's database, and the rest of the login for a shown site of which nothing is saved.
func (c changes) completed(all, saved State, isShown func(site string) bool) changes {
	set := c.filter(func(key Key) bool { return c[key].after != nil && !c[key].isRenewal() })
	setSites, savedSites := sitesOf(nil, maps.Keys(set)), sitesOf(nil, maps.Keys(saved.WithoutExpired()))
	needed := all.filter(func(key Key) bool { site := key.site(); return setSites[site] && !savedSites[site] && isShown(site) })
	for key := range set {
		database := Key{kind: databaseKind, place: key.place, database: key.database}
		if schema := all.entry(database); key.kind == recordKind && schema != nil && saved.entry(database) == nil {
			needed[database] = *schema
		}
	}
	whole := maps.Clone(c)
	maps.Copy(whole, diff(nil, needed))
	return whole
}

// withoutUnseenRemovals drops the removal of cookies from a site that no page has shown, and that has set none.
// Such a removal is rarely a sign-out: a CDP client has cleared all cookies, or Chrome has evicted or lost them.
func (c changes) withoutUnseenRemovals(places visited, report Report) changes {
	seen := sitesOf(places, maps.Keys(c.filter(func(key Key) bool { return c[key].after != nil })))
	isSeen := func(key Key) bool { return key.isStorage() || seen[key.site()] }
	unseen := slices.Sorted(maps.Keys(sitesOf(nil, maps.Keys(c.filter(func(key Key) bool { return !isSeen(key) })))))
	if len(unseen) > 0 {
		report.leaveOut(unseen[0], fmt.Sprintf("Not removed: the cookies that this session has lost of %s that it has not shown, such as %s. To remove a login, run cdmcp-mux logout SITE.",
			text.Count(len(unseen), "site"), unseen[0]))
	}
	return c.filter(isSeen)
}

// readChanges returns all that the session has changed, and the sites that it has visited. The caller has the turn.
func (c *Copy) readChanges(ctx context.Context, how Keeping, report Report) (changed changes, sites []string, err error) {
	r := c.replica
	if changed, err = r.readCookies(ctx); err != nil {
		return nil, nil, err
	}
	var places visited
	r.locked(func() {
		places = slices.Clone(c.visited)
		maps.Copy(changed, c.changesInTabs())
		for _, place := range c.deviceBound {
			changed[Key{kind: omissionKind, place: place, name: "the key of its device-bound session, without which its cookies soon expire"}] = change{after: &Entry{}}
		}
	})
	if how.AllowsOrigin != nil { // the user may have taken a tab to any site
		places = slices.DeleteFunc(places, func(place Place) bool { return !how.AllowsOrigin(place.Origin) })
		changed = changed.filter(func(key Key) bool { return key.isCookie() || how.AllowsOrigin(key.place.Origin) })
	}
	err = r.visit(ctx, places, func(u *utilityPage, place Place) error {
		here, err := r.openAndRead(ctx, u, place)
		if err != nil {
			report.leaveOut(place.key().site(), fmt.Sprintf("Not read: %v. Try again.", err))
			return errors.Join(context.Cause(ctx), r.jar.Browser.Err())
		}
		maps.Copy(changed, here)
		return nil
	})
	if changed = r.sinceFork(changed); !r.isOwn() {
		changed = changed.withoutUnseenRemovals(places, report)
	}
	return changed, places.sites(), err
}

// Import adds logins. An origin's localStorage and each of its databases replace the saved ones.
func (p *Profile) Import(ctx context.Context, state State) (Report, error) {
	report := Report{}
	scopeOf := func(key Key) Key {
		if key.kind == recordKind {
			key.kind = databaseKind
		}
		return Key{kind: key.kind, place: key.place, database: key.database}
	}
	replaced := map[Key]bool{}
	for key := range state {
		replaced[scopeOf(key)] = key.isStorage()
	}
	_, err := p.add(ctx, func(saved State) changes {
		changed := diff(saved.filter(func(key Key) bool { return replaced[scopeOf(key)] }), nil)
		maps.Copy(changed, diff(nil, state))
		return changed
	}, everySite, report)
	return report, err
}

// add saves changes for good, and reports what it has stored. It returns the sites that it has left as they were.
func (p *Profile) add(ctx context.Context, changesTo func(saved State) changes, wins func(site string) bool, report Report) (lost []string, err error) {
	err = p.use(ctx, func() error {
		saved, _, _ := p.snapshot()
		changed := changesTo(saved)
		var taken changes
		taken, lost = p.update(changed, wins, nil)
		if err := p.commit(ctx); err != nil {
			return err
		}
		stored := changed.filter(func(key Key) bool { _, isTaken := taken[key]; return isTaken })
		for key, c := range stored {
			if key.isCookie() && c.after != nil && !p.hasCookie(key, *c.after) {
				delete(stored, key)
				report.leaveOut(key.site(), describeRefusal(key, *c.after))
			}
		}
		report.count(stored)
		return nil
	})
	for _, site := range lost {
		report.leaveOut(site, fmt.Sprintf("Not saved: %s, because the profile has another login for it than this session started with. "+
			"To replace that one, open the site in this session and keep the login again.", site))
	}
	return lost, err
}

// hasCookie allows for Chrome's removing the dot before an IP address or a single name.
func (p *Profile) hasCookie(key Key, entry Entry) bool {
	saved, _, _ := p.snapshot()
	undotted := key
	undotted.domain = strings.TrimPrefix(key.domain, ".")
	return entry.expired() || sameValue(saved.entry(key), &entry) || sameValue(saved.entry(undotted), &entry)
}

func describeRefusal(key Key, e Entry) string {
	refusal := fmt.Sprintf("The browser refused the cookie %q of %s.", key.name, key.domain)
	if e.sameSite == "None" && !e.secure {
		refusal += ` With sameSite "None" it must be secure. Make it secure, or "Lax".`
	}
	return refusal
}
