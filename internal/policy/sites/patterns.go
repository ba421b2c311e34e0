package sites

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dunglas/go-urlpattern"

	"cdmcp-mux/internal/policy/secrets"
)

// Patterns is one session's --allowedUrlPattern and --blockedUrlPattern, in the syntax of the web's URLPattern.
type Patterns struct{ allowed, blocked []*urlpattern.URLPattern }

// Compile reads the patterns.
func Compile(allowed, blocked []string) (p Patterns, err error) {
	if p.allowed, err = compile(allowed); err == nil {
		p.blocked, err = compile(blocked)
	}
	return p, err
}

func compile(sources []string) (patterns []*urlpattern.URLPattern, _ error) {
	for _, source := range sources {
		pattern, err := urlpattern.New(source, "", nil)
		if err != nil {
			return nil, fmt.Errorf("%q is no URL pattern. Write one such as https://*.example.com/*", source)
		}
		if pattern.HasRegexpGroups() {
			return nil, fmt.Errorf("the URL pattern %q has a regular expression, which Chrome cannot enforce. Use * instead", source)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// IsEmpty reports whether every URL passes.
func (p Patterns) IsEmpty() bool { return len(p.allowed)+len(p.blocked) == 0 }

// Check returns an error if the URL may not be loaded. Blocked patterns win. URLs that fetch nothing, such as data:, always pass.
func (p Patterns) Check(url string) error {
	if scheme, rest, _ := strings.Cut(url, ":"); strings.EqualFold(scheme, "view-source") {
		return p.Check(rest)
	}
	matches := func(pattern *urlpattern.URLPattern) bool { return pattern.Test(url, "") }
	switch scheme, _, _ := strings.Cut(strings.ToLower(url), ":"); {
	case p.IsEmpty() || scheme == "about" || scheme == "data" || scheme == "blob" || scheme == "javascript" || url == "":
		return nil
	case slices.ContainsFunc(p.blocked, matches):
		return &Denied{secrets.ShortURL(url) + " is blocked by the user's --blockedUrlPattern"}
	case len(p.allowed) > 0 && !slices.ContainsFunc(p.allowed, matches):
		return &Denied{secrets.ShortURL(url) + " is not allowed by the user's --allowedUrlPattern"}
	}
	return nil
}
