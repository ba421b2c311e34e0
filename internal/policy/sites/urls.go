package sites

import (
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"cdmcp-mux/internal/policy/hostname"
)

// HostOf returns the host whose content a URL shows, or "" for a URL such as about:blank.
func HostOf(url string) string {
	url = webURL(url)
	if parsed, err := whatwg.Parse(url); err == nil { // parses as Chrome does; net/url rejects some of these URLs
		url = parsed.Host()
	}
	return hostname.InBrowser(url) // Chrome also loads some URLs that the standard rejects
}

// OriginOf is HostOf with the scheme and the port.
func OriginOf(url string) string {
	if parsed, err := whatwg.Parse(webURL(url)); err == nil {
		return parsed.Protocol() + "//" + parsed.Host()
	}
	return ""
}

// webURL unwraps view-source:, blob: and filesystem: URLs. It returns "" for anything but an HTTP or WebSocket URL.
func webURL(url string) string {
	switch scheme, rest, _ := strings.Cut(url, ":"); strings.ToLower(scheme) {
	case "view-source", "blob", "filesystem":
		return webURL(rest)
	case "http", "https", "ws", "wss":
		return url
	}
	return ""
}
