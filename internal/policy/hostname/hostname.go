// Package hostname reads and compares host names.
package hostname

import (
	"cmp"
	"net"
	"net/netip"
	"regexp"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/publicsuffix"
)

var plain = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

// Of extracts the host from pasted text (any case, with a scheme, port or path) in Chrome's canonical form. It returns "" if there is no valid host.
func Of(pasted string) string {
	host := InBrowser(pasted)
	if _, err := netip.ParseAddr(host); err != nil && !plain.MatchString(host) || host == "http" || host == "https" { // "https:/a.example" parses as the host "https"
		return ""
	}
	return host
}

// InBrowser is like Of, but does not validate the host. A browser loads unusual host names too, and their parent domains' rules must still apply.
func InBrowser(address string) string {
	address = strings.TrimSpace(address)
	if ip, err := netip.ParseAddr(address); err == nil {
		return ip.String()
	}
	if scheme, rest, found := strings.Cut(address, "://"); found && !strings.ContainsAny(scheme, "/?#") {
		address = rest
	}
	if end := strings.IndexAny(address, `/\?#`); end >= 0 {
		address = address[:end]
	}
	address = strings.TrimLeft(address[strings.LastIndexByte(address, '@')+1:], "*.")
	host := address
	if name, port, err := net.SplitHostPort(address); err == nil && strings.Trim(port, "0123456789") == "" {
		host = name
	}
	if parsed, err := whatwg.Parse("http://" + address); err == nil {
		host = parsed.Hostname()
	}
	if ip, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return ip.String()
	}
	return strings.TrimRight(strings.ToLower(host), ".")
}

// IsUnder reports whether a host is the other one, or a subdomain of it.
func IsUnder(host, other string) bool { return host == other || strings.HasSuffix(host, "."+other) }

// Site returns a host's registrable domain, such as example.co.uk.
func Site(host string) string {
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	site, _ := publicsuffix.EffectiveTLDPlusOne(host) // localhost has none
	return cmp.Or(site, host)
}
