package netmock

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// AnyURL is the route that matches every request.
const AnyURL = "*://*:*/*"

var (
	routeParts = regexp.MustCompile(`^([^:/]+)://(\[[^\]]*\]|[^:/?]+)(?::([\d*]+))?(/[^?]*)?$`)
	urlParts   = regexp.MustCompile(`^([^:/]+)://(?:[^@/]*@)?(\[[^\]]*\]|[^:/?]*)(?::(\d+))?(/[^?]*)(?:\?(.*))?$`)

	defaultPorts = map[string]string{"http": "80", "https": "443"}

	errRoute = errors.New("must be a whole URL, in which * stands for anything: https://example.com/api/* or *://*:*/app.js")
)

// route matches a URL part by part, so that a wildcard in the host never reaches into the path.
type route struct {
	scheme, host, path, query *regexp.Regexp
	port                      *regexp.Regexp // nil for the scheme's default
}

// parseRoute reads a pattern. One without a path or a query matches any, and "*/app.js" is short for any origin.
func parseRoute(pattern string) (route, error) {
	pattern, _, _ = strings.Cut(pattern, "#")
	pattern, query, hasQuery := strings.Cut(pattern, "?")
	if strings.HasPrefix(pattern, "*") && !strings.Contains(pattern, "://") {
		return route{scheme: glob("*"), host: glob("*"), port: glob("*"), path: glob(escape(pattern)), query: globOrAny(query, hasQuery)}, nil
	}
	parts := routeParts.FindStringSubmatch(pattern)
	if parts == nil {
		return route{}, errRoute
	}
	r := route{
		scheme: glob(strings.ToLower(parts[1])), host: glob(strings.ToLower(parts[2])),
		path: globOrAny(parts[4], parts[4] != ""), query: globOrAny(query, hasQuery),
	}
	if port := parts[3]; port != "" || parts[2] == "*" {
		r.port = globOrAny(port, port != "")
	}
	return r, nil
}

func (r route) matches(url string) bool {
	parts := urlParts.FindStringSubmatch(url)
	if parts == nil {
		return false
	}
	scheme, port := parts[1], parts[3]
	portMatches := port == ""
	if r.port != nil {
		portMatches = r.port.MatchString(port) || port == "" && r.port.MatchString(defaultPorts[scheme])
	}
	return portMatches && r.scheme.MatchString(scheme) && r.host.MatchString(parts[2]) && r.path.MatchString(parts[4]) && r.query.MatchString(parts[5])
}

func glob(pattern string) *regexp.Regexp {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")), `\*`, ".*") + "$")
}

func globOrAny(pattern string, given bool) *regexp.Regexp {
	if !given {
		return glob("*")
	}
	return glob(escape(pattern))
}

// escape percent-encodes spaces and non-ASCII bytes, as the browser does in URLs.
func escape(s string) string {
	var escaped []byte
	for _, b := range []byte(s) {
		if b <= ' ' || b > '~' {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}
