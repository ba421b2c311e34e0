package logins

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cdmcp-mux/internal/base/text"
)

// useTheProfile is the remedy for a login that cannot be copied.
const useTheProfile = "If the login needs it, sign in with cdmcp-mux login URL while no agent runs, and start agents with --storage=shared."

// Site counts what one site has stored. It holds no secret.
type Site struct {
	Name         string `json:"site"`
	Cookies      int    `json:"cookies"`
	Items        int    `json:"localStorageItems"`
	SessionItems int    `json:"sessionStorageItems,omitempty"`
	Records      int    `json:"indexedDBRecords,omitempty"`
	// Removed counts what a session has deleted, as by signing out.
	Removed int  `json:"removed,omitempty"`
	Shared  bool `json:"shared,omitempty"`
	// LeftOut has a sentence for each thing that was not stored.
	LeftOut []string `json:"leftOut,omitempty"`
}

func (s Site) isEmpty() bool {
	return s.Cookies+s.Items+s.SessionItems+s.Records+s.Removed == 0 && !s.Shared
}

func (s Site) counts() string {
	parts := []string{text.Count(s.Cookies, "cookie"), text.Count(s.Items, "localStorage item")}
	add := func(wanted bool, part string) {
		if wanted {
			parts = append(parts, part)
		}
	}
	add(s.SessionItems > 0, text.Count(s.SessionItems, "sessionStorage item"))
	add(s.Records > 0, text.Count(s.Records, "IndexedDB record"))
	add(s.Removed > 0, fmt.Sprint(s.Removed, " removed"))
	add(s.Shared, "shared")
	return strings.Join(parts, ", ")
}

// Report says, by site, what was stored and what was not.
type Report map[string]Site

// Report counts the state.
func (s State) Report() Report {
	r := Report{}
	r.count(diff(nil, s))
	return r
}

func (r Report) count(changed changes) {
	for key, each := range changed {
		r.edit(key.site(), func(site *Site) {
			switch {
			case key.kind == databaseKind || each.isRenewal() || key.kind == omissionKind && each.after == nil:
			case each.after == nil:
				site.Removed++
			case key.kind == cookieKind:
				site.Cookies++
			case key.kind == localItem:
				site.Items++
			case key.kind == sessionItem:
				site.SessionItems++
			case key.kind == recordKind:
				site.Records++
			default:
				site.LeftOut = append(site.LeftOut, describeOmission(key))
			}
		})
	}
}

func describeOmission(key Key) string {
	return text.Line(fmt.Sprintf("Not copied from %s: %s. %s", key.place.Origin, key.name, useTheProfile))
}

func (r Report) edit(name string, change func(*Site)) {
	site := r[name]
	site.Name = name
	if change(&site); !site.isEmpty() || site.LeftOut != nil {
		r[name] = site
	}
}

func (r Report) leaveOut(site, sentence string) {
	r.edit(site, func(s *Site) { s.LeftOut = append(s.LeftOut, text.Line(sentence)) })
}

// Sites lists the sites by name.
func (r Report) Sites() []Site {
	sites := append([]Site{}, slices.SortedFunc(maps.Values(r), func(a, b Site) int { return cmp.Compare(a.Name, b.Name) })...)
	for i := range sites {
		sites[i].LeftOut = slices.Sorted(slices.Values(sites[i].LeftOut))
	}
	return sites
}

// Stored names the sites of which anything was stored.
func (r Report) Stored() (names []string) {
	for _, site := range r.Sites() {
		if !site.isEmpty() {
			names = append(names, text.Line(site.Name))
		}
	}
	return names
}

// LeftOut has a sentence for each thing that was not stored.
func (r Report) LeftOut() (sentences []string) {
	for _, site := range r.Sites() {
		sentences = append(sentences, site.LeftOut...)
	}
	return sentences
}

// Text is the headline and a line for each site, or else the sentence for none. What was left out follows.
func (r Report) Text(headline, none string) string {
	lines := []string{headline}
	for _, site := range r.Sites() {
		if !site.isEmpty() {
			lines = append(lines, fmt.Sprintf("  %s: %s", text.Line(site.Name), site.counts()))
		}
	}
	if len(lines) == 1 {
		lines[0] = none
	}
	return strings.Join(append(lines, r.LeftOut()...), "\n")
}
