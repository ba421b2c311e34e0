package logins

import (
	"cmp"
	"net/url"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"cdmcp-mux/internal/policy/hostname"
)

// Place is what Chrome calls a storage key: an origin, and for a cross-site frame also the site that embeds it.
type Place struct {
	Origin       string `json:"origin"`
	TopLevelSite string `json:"partitionKey,omitempty"`
}

// placeOf returns where a document at address stores data, in a tab at top. Its origin is "" unless the address is on the web.
func placeOf(address, top string) Place {
	place := Place{Origin: originOf(address)}
	if site := schemefulSite(top); place.Origin != "" && site != schemefulSite(address) {
		place.TopLevelSite = site
	}
	return place
}

func (p Place) isEmbedded() bool { return p.TopLevelSite != "" }

func (p Place) key() Key { return Key{kind: localItem, place: p} }

func (p Place) compare(other Place) int {
	return cmp.Or(cmp.Compare(p.Origin, other.Origin), cmp.Compare(p.TopLevelSite, other.TopLevelSite))
}

// storageKey is the place as CDP writes it.
func (p Place) storageKey() string {
	if p.isEmbedded() {
		return p.Origin + "/^0" + p.TopLevelSite
	}
	return p.Origin + "/"
}

func parseStorageKey(key string) Place {
	origin, top, _ := strings.Cut(key, "^0")
	return Place{originOf(origin), top}
}

// originOf returns the origin of an http or https URL as Chrome writes it, and "" for any other.
func originOf(address string) string {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(address), "://")
	if scheme = strings.ToLower(scheme); scheme != "http" && scheme != "https" {
		return ""
	}
	authority := rest[:strings.IndexAny(rest+"/", `/\?#`)] // the rest may be megabytes
	parsed, err := whatwg.Parse(scheme + "://" + authority)
	if err != nil {
		return ""
	}
	return scheme + "://" + parsed.Host()
}

// hostOf returns the host of what originOf has returned.
func hostOf(origin string) string {
	_, authority, _ := strings.Cut(origin, "://")
	return (&url.URL{Host: authority}).Hostname()
}

// schemefulSite returns a web address's scheme and registrable domain, such as https://example.com, and "" for any other address.
func schemefulSite(address string) string {
	scheme, _, isWeb := strings.Cut(originOf(address), "://")
	if !isWeb {
		return ""
	}
	return scheme + "://" + bracketed(siteOf(address))
}

func siteOf(address string) string { return hostname.Site(hostOf(originOf(address))) }

// bracketed returns a host as a URL has it.
func bracketed(host string) string {
	if strings.Contains(host, ":") {
		return "[" + host + "]"
	}
	return host
}
