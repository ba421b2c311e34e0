// Package sites says where agents may go: the person's stored rules, and a session's URL patterns.
package sites

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
)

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
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.fault != nil || slices.Contains(slices.Collect(maps.Values(r.byHost)), Deny)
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
	if err := save(r.path, byHost); err != nil {
		return before, fmt.Errorf("the rule was not stored: %w", err)
	}
	r.Refresh()
	return before, nil
}
