// Package hostname reads and compares host names.
package hostname

import (
	"cmp"
	"net/netip"
	"net/url"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// Of reads a host name as people paste it, in any case, with a scheme, a port or a path,
// and returns it as Chrome writes it. It is "" if there is none.
func Of(pasted string) string {
	pasted = strings.TrimSpace(pasted)
	if address, err := netip.ParseAddr(pasted); err == nil {
		return address.String()
	}
	if !strings.Contains(pasted, "://") {
		pasted = "//" + pasted
	}
	// Only what comes before the path, since Chrome allows more in a path than Go does.
	if start := strings.Index(pasted, "//") + 2; strings.ContainsAny(pasted[start:], "/?#") {
		pasted = pasted[:start+strings.IndexAny(pasted[start:], "/?#")]
	}
	parsed, err := url.Parse(pasted)
	if err != nil {
		return ""
	}
	host, _ := idna.ToASCII(strings.Trim(strings.ToLower(parsed.Hostname()), "*.")) // one that fails stays as it is
	return host
}

// IsUnder reports whether a host is the other one, or a subdomain of it.
func IsUnder(host, other string) bool { return host == other || strings.HasSuffix(host, "."+other) }

// Site is the part of a host that someone has registered, such as example.co.uk.
func Site(host string) string {
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	site, _ := publicsuffix.EffectiveTLDPlusOne(host) // localhost has none
	return cmp.Or(site, host)
}
