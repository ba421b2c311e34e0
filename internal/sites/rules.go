// Package sites says where agents may go: the person's stored rules, and a session's URL patterns.
package sites

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"cdmcp-mux/internal/files"
	"cdmcp-mux/internal/hostname"
)

const fileVersion = 1

// Decision is the person's word on a site.
type Decision string

// The decisions.
const (
	Undecided Decision = ""
	Allow     Decision = "allow"
	Deny      Decision = "deny"
)

// Rule holds for a host and its subdomains, unless one of those has a rule of its own.
type Rule struct {
	Site     string   `json:"site"`
	Decision Decision `json:"decision"`
}

type stored struct {
	Version int                 `json:"version"`
	Sites   map[string]Decision `json:"sites"`
}

// Rules is the file of rules, as it was at the last Refresh.
type Rules struct {
	path string

	mu     sync.Mutex // guards the fields below
	seen   fs.FileInfo
	byHost map[string]Decision
	// fault is why the file cannot be read. No site is allowed then, since it may have denied any.
	fault error

	writing sync.Mutex // held from reading the file until it is replaced. Order: writing, mu
}

// Open reads the file, which need not exist.
func Open(path string) *Rules {
	r := &Rules{path: path}
	r.Refresh()
	return r
}

// Refresh reads the file again if it has changed, and reports whether it had.
func (r *Rules) Refresh() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	now, _ := os.Stat(r.path) // nil if there is none
	if now == nil && r.seen == nil || now != nil && r.seen != nil && os.SameFile(now, r.seen) && now.ModTime().Equal(r.seen.ModTime()) && now.Size() == r.seen.Size() {
		return false
	}
	r.seen = now
	r.byHost, r.fault = load(r.path)
	return true
}

func load(path string) (map[string]Decision, error) {
	byHost := map[string]Decision{}
	content, err := files.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return byHost, nil
	}
	var file stored
	if err == nil {
		err = json.Unmarshal(content, &file)
	}
	if file.Version > fileVersion {
		return nil, fmt.Errorf("%s has version %d, and this cdmcp-mux reads version %d. Upgrade it", path, file.Version, fileVersion)
	}
	for site, word := range file.Sites {
		host, decision := hostname.Of(site), Decision(strings.ToLower(strings.TrimSpace(string(word))))
		if host == "" || decision != Allow && decision != Deny {
			err = fmt.Errorf("%q: %q is not a host with allow or deny", site, word)
		} else if byHost[host] != Deny { // of two spellings, the stricter
			byHost[host] = decision
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the site rules in %s cannot be read: %w. The user must mend or remove that file", path, err)
	}
	return byHost, nil
}

// Decide returns the rule for a host, or for the nearest domain above it that has one.
func (r *Rules) Decide(host string) (Decision, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for ; host != ""; _, host, _ = strings.Cut(host, ".") {
		if decision := r.byHost[host]; decision != Undecided {
			return decision, nil
		}
	}
	return Undecided, r.fault
}

// BarsAny reports whether there is a site that no session may visit.
func (r *Rules) BarsAny() bool {
	rules, err := r.List()
	return err != nil || slices.ContainsFunc(rules, func(rule Rule) bool { return rule.Decision == Deny })
}

// List returns the rules, sorted by site.
func (r *Rules) List() ([]Rule, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	rules := []Rule{}
	for _, host := range slices.Sorted(maps.Keys(r.byHost)) {
		rules = append(rules, Rule{host, r.byHost[host]})
	}
	return rules, r.fault
}

// Set stores a rule, or for Undecided forgets one. It returns the rule that the host had.
func (r *Rules) Set(host string, decision Decision) (before Decision, _ error) {
	r.writing.Lock()
	defer r.writing.Unlock()
	byHost, err := load(r.path)
	if err != nil {
		return before, err
	}
	before = byHost[host]
	if byHost[host] = decision; decision == Undecided {
		delete(byHost, host)
	}
	encoded, _ := json.MarshalIndent(stored{fileVersion, byHost}, "", "  ") // strings and a number
	if err := files.Save(r.path, append(encoded, '\n')); err != nil {
		return before, fmt.Errorf("the rule was not stored: %w", err)
	}
	r.Refresh()
	return before, nil
}

// HostOf returns the site whose content a URL shows, and "" for one such as about:blank that has none.
func HostOf(url string) string {
	if parsed := webURL(url); parsed != nil {
		return hostname.Of(parsed.Hostname())
	}
	return ""
}

// OriginOf is HostOf with the scheme and the port.
func OriginOf(url string) string {
	if parsed := webURL(url); parsed != nil {
		return parsed.Protocol() + "//" + parsed.Host()
	}
	return ""
}

func webURL(url string) *whatwg.Url {
	switch scheme, rest, _ := strings.Cut(url, ":"); strings.ToLower(scheme) {
	case "view-source", "blob", "filesystem":
		return webURL(rest)
	case "http", "https", "ws", "wss":
		if parsed, err := whatwg.Parse(url); err == nil { // as Chrome does, where Go's parser would give up
			return parsed
		}
	}
	return nil
}
