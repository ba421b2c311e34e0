// Package logins stores cookies and web storage, and copies them into and out of a browser.
package logins

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"cdmcp-mux/internal/policy/hostname"
)

// State is a set of cookies and stored values. A function that is given a State does not change it.
type State map[Key]Entry

// kind is where a value lives. The page script uses the same names.
type kind string

const (
	cookieKind   kind = "cookie"
	localItem    kind = "local"
	sessionItem  kind = "session"
	databaseKind kind = "database" // an IndexedDB database's version, stores and indexes
	recordKind   kind = "record"
	omissionKind kind = "omission" // something that could not be copied
)

// Key identifies one cookie or stored value.
type Key struct {
	kind kind
	// place is where storage lives. A partitioned cookie has only its TopLevelSite.
	place Place
	// domain and path are a cookie's. A domain that starts with a dot covers its subdomains.
	domain, path    string
	database, store string
	// name is a cookie's or an item's name, a record's key as JSON, or the description of an omission.
	name string
}

// Entry is a cookie's value and attributes, or a stored value as JSON. JSON keeps the unpaired surrogates that compressed text has.
type Entry struct {
	value             string
	expires           int64 // in Unix seconds; 0 for a session cookie
	httpOnly, secure  bool
	sameSite          string
	crossSiteAncestor bool
}

func (k Key) isCookie() bool { return k.kind == cookieKind }

func (k Key) isStorage() bool { return k.kind != cookieKind }

func (k Key) host() string {
	if k.isCookie() {
		return strings.Trim(k.domain, ".[]")
	}
	return hostOf(k.place.Origin)
}

func (k Key) site() string { return hostname.Site(k.host()) }

// belongsTo reports whether the key is of one of the hosts or their subdomains. A parent domain's cookie is too, since it is sent to them.
func (k Key) belongsTo(hosts []string) bool {
	if len(hosts) == 0 {
		return false
	}
	own := k.host()
	return slices.ContainsFunc(hosts, func(host string) bool {
		return hostname.IsUnder(own, host) || strings.HasPrefix(k.domain, ".") && hostname.IsUnder(host, own)
	})
}

// isUsedBy is belongsTo that also counts the frames embedded in the hosts' pages.
func (k Key) isUsedBy(hosts []string) bool {
	top := k.place.TopLevelSite
	return k.belongsTo(hosts) || top != "" && Key{domain: "." + hostOf(top), kind: cookieKind}.belongsTo(hosts)
}

func (e Entry) expired() bool { return e.expires > 0 && e.expires <= time.Now().Unix() }

func (s State) filter(keep func(Key) bool) State {
	kept := State{}
	for key, entry := range s {
		if keep(key) {
			kept[key] = entry
		}
	}
	return kept
}

// Of returns what belongs to the hosts and their subdomains.
func (s State) Of(hosts []string) State {
	return s.filter(func(k Key) bool { return k.belongsTo(hosts) })
}

// at returns what a browser can be given of a place's storage.
func (s State) at(place Place) State {
	return s.filter(func(k Key) bool { return k.isStorage() && k.place == place && k.kind != omissionKind })
}

// WithoutExpired leaves out the cookies that a browser would drop.
func (s State) WithoutExpired() State {
	return s.filter(func(k Key) bool { return !s[k].expired() })
}

func (s State) sortedKeys() []Key {
	return slices.SortedFunc(maps.Keys(s), func(a, b Key) int {
		return cmp.Or(a.place.compare(b.place), cmp.Compare(a.domain, b.domain), cmp.Compare(a.path, b.path), cmp.Compare(a.kind, b.kind),
			cmp.Compare(a.database, b.database), cmp.Compare(a.store, b.store), cmp.Compare(a.name, b.name))
	})
}
