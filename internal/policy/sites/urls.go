package sites

import (
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"cdmcp-mux/internal/policy/hostname"
)

// HostOf returns the site whose content a URL shows, and "" for one such as about:blank that has none.
func HostOf(url string) string {
	url = webURL(url)
	if parsed, err := whatwg.Parse(url); err == nil { // as Chrome does, where Go's parser would give up
		url = parsed.Host()
	}
	return hostname.InBrowser(url) // Chrome also loads some that the standard refuses
}

// OriginOf is HostOf with the scheme and the port.
func OriginOf(url string) string {
	if parsed, err := whatwg.Parse(webURL(url)); err == nil {
		return parsed.Protocol() + "//" + parsed.Host()
	}
	return ""
}

// webURL returns the address on the web that a URL stands for, or "".
func webURL(url string) string {
	switch scheme, rest, _ := strings.Cut(url, ":"); strings.ToLower(scheme) {
	case "view-source", "blob", "filesystem":
		return webURL(rest)
	case "http", "https", "ws", "wss":
		return url
	}
	return ""
}
