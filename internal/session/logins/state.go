// Package logins stores cookies and localStorage, and copies them into and out of a browser.
package logins

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"cdmcp-mux/internal/policy/hostname"
)

// State is a set of cookies and localStorage. As JSON it is Playwright's storageState. It is never changed in place.
type State struct {
	Cookies []Cookie `json:"cookies"`
	Origins []Origin `json:"origins"`
}

// Cookie is one cookie. A domain that starts with a dot covers its subdomains.
type Cookie struct {
	Name     string  `json:"name"`
	Value    string  `json:"value"`
	Domain   string  `json:"domain"`
	Path     string  `json:"path"`
	Expires  float64 `json:"expires"` // in Unix seconds; -1 for a session cookie
	HTTPOnly bool    `json:"httpOnly"`
	Secure   bool    `json:"secure"`
	SameSite string  `json:"sameSite,omitempty"`
	// PartitionKey is the top-level site of a partitioned cookie.
	PartitionKey      string `json:"partitionKey,omitempty"`
	CrossSiteAncestor *bool  `json:"_crHasCrossSiteAncestor,omitempty"`
}

// Origin is one origin's localStorage.
type Origin struct {
	Origin       string `json:"origin"`
	LocalStorage []Item `json:"localStorage"`
}

// Item is one entry of localStorage.
type Item struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type cookieKey struct{ domain, path, name, partition string }

func (c Cookie) key() cookieKey { return cookieKey{c.Domain, c.Path, c.Name, c.PartitionKey} }

func (c Cookie) host() string { return strings.Trim(c.Domain, ".[]") }

func (c Cookie) expired() bool { return c.Expires > 0 && c.Expires < float64(time.Now().Unix()) }

func (o Origin) host() string { return hostname.InBrowser(o.Origin) }

// Split separates what belongs to the hosts and their subdomains from the rest.
// A parent domain's cookie belongs to them too, since it is sent to them.
func (s State) Split(hosts []string) (theirs, rest State) {
	for _, c := range s.Cookies {
		side := &rest
		if slices.ContainsFunc(hosts, func(host string) bool {
			return hostname.IsUnder(c.host(), host) || strings.HasPrefix(c.Domain, ".") && hostname.IsUnder(host, c.host())
		}) {
			side = &theirs
		}
		side.Cookies = append(side.Cookies, c)
	}
	for _, o := range s.Origins {
		side := &rest
		if slices.ContainsFunc(hosts, func(host string) bool { return hostname.IsUnder(o.host(), host) }) {
			side = &theirs
		}
		side.Origins = append(side.Origins, o)
	}
	return theirs, rest
}

// Site counts the cookies and items of one site. It holds no secret.
type Site struct {
	Name    string `json:"site"`
	Cookies int    `json:"cookies"`
	Items   int    `json:"localStorageItems"`
}

// Sites summarises the state by site, sorted by name.
func (s State) Sites() []Site {
	sites := map[string]Site{}
	count := func(host string, cookies, items int) {
		name := hostname.Site(host)
		sites[name] = Site{name, sites[name].Cookies + cookies, sites[name].Items + items}
	}
	for _, c := range s.Cookies {
		count(c.host(), 1, 0)
	}
	for _, o := range s.Origins {
		if len(o.LocalStorage) > 0 {
			count(o.host(), 0, len(o.LocalStorage))
		}
	}
	return append([]Site{}, slices.SortedFunc(maps.Values(sites), func(a, b Site) int { return cmp.Compare(a.Name, b.Name) })...)
}

// OriginNames lists the origins whose localStorage the state has.
func (s State) OriginNames() (names []string) {
	for _, o := range s.Origins {
		names = append(names, o.Origin)
	}
	return names
}

// CookiesMissingFrom returns the cookies for which the other state has no value.
func (s State) CookiesMissingFrom(other State) []Cookie {
	present := map[cookieKey]bool{}
	for _, c := range other.Cookies {
		present[c.key()] = true
	}
	return slices.DeleteFunc(slices.Clone(s.Cookies), func(c Cookie) bool { return present[c.key()] })
}

// WithoutExpired leaves out the cookies that a browser would drop.
func (s State) WithoutExpired() State {
	s.Cookies = slices.DeleteFunc(slices.Clone(s.Cookies), Cookie.expired)
	return s
}

// SameOrigins reports whether two lists hold the same localStorage.
func SameOrigins(a, b []Origin) bool {
	return slices.EqualFunc(a, b, func(a, b Origin) bool { return a.Origin == b.Origin && slices.Equal(a.LocalStorage, b.LocalStorage) })
}
