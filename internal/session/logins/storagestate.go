package logins

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// storageState is Playwright's format, with additions that Playwright ignores.
type storageState struct {
	Cookies []cookie `json:"cookies"`
	Origins []origin `json:"origins"`
	// Embedded is apart from Origins, where Playwright would take it for the origin's own storage.
	Embedded []origin `json:"embeddedOrigins,omitempty"`
}

type cookie struct {
	Name              string  `json:"name"`
	Value             string  `json:"value"`
	Domain            string  `json:"domain"`
	Path              string  `json:"path"`
	Expires           float64 `json:"expires"` // in Unix seconds; -1 for a session cookie
	HTTPOnly          bool    `json:"httpOnly"`
	Secure            bool    `json:"secure"`
	SameSite          string  `json:"sameSite,omitempty"`
	PartitionKey      string  `json:"partitionKey,omitempty"`
	CrossSiteAncestor *bool   `json:"_crHasCrossSiteAncestor,omitempty"`
}

type origin struct {
	Place
	LocalStorage   []item     `json:"localStorage"`
	SessionStorage []item     `json:"sessionStorage,omitempty"`
	IndexedDB      []database `json:"indexedDB,omitempty"`
	NotCopied      []string   `json:"notCopied,omitempty"`
	// OPFS is Playwright's copy of the origin's private files. It is only looked for.
	OPFS []struct{} `json:"opfs,omitempty"`
}

type item struct {
	Name  string          `json:"name"`
	Value json.RawMessage `json:"value"`
}

// encode writes JSON as a page's JSON.stringify would, so that equal values compare equal.
func encode(value any) string {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // our own types, with raw JSON that has been parsed before
	minimal := jsontext.Value(bytes.TrimSpace(encoded.Bytes()))
	_ = minimal.Format() // leaves text with an unpaired surrogate as it is
	return string(minimal)
}

// decode reads what encode or the page script has written.
func decode[T any](encoded string) (value T) {
	_ = json.Unmarshal([]byte(encoded), &value) // cannot fail for these
	return value
}

func (f storageState) state() (State, error) {
	s := State{}
	for i, c := range f.Cookies {
		if err := c.normalize(); err != nil {
			return nil, fmt.Errorf("cookie %d (%q) %w", i+1, c.Name, err)
		}
		s.addCookie(c)
	}
	for i, o := range slices.Concat(f.Origins, f.Embedded) {
		if err := s.addOrigin(o); err != nil {
			return nil, fmt.Errorf("origin %d %w", i+1, err)
		}
	}
	return s, nil
}

func (c *cookie) normalize() error {
	if c.Domain = strings.ToLower(strings.TrimSpace(c.Domain)); strings.Trim(c.Domain, ".[]") == "" {
		return errors.New("has no domain")
	}
	c.Path = cmp.Or(c.Path, "/")
	choices := []string{"", "Strict", "Lax", "None"}
	i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, c.SameSite) })
	if i < 0 {
		return errors.New("has a sameSite that is not Strict, Lax or None")
	}
	c.SameSite = choices[i]
	return nil
}

func (s State) addCookie(c cookie) {
	s[Key{kind: cookieKind, domain: c.Domain, path: c.Path, name: c.Name, place: Place{TopLevelSite: c.PartitionKey}}] = Entry{
		value: c.Value, expires: int64(max(c.Expires, 0)), httpOnly: c.HTTPOnly, secure: c.Secure, sameSite: c.SameSite,
		crossSiteAncestor: c.PartitionKey != "" && (c.CrossSiteAncestor == nil || *c.CrossSiteAncestor),
	}
}

func (s State) addOrigin(o origin) error {
	place := placeOf(o.Origin, o.TopLevelSite)
	if place.Origin == "" || o.TopLevelSite != "" && originOf(o.TopLevelSite) == "" {
		return errors.New("is not an origin such as https://example.com")
	}
	for kind, items := range map[kind][]item{localItem: o.LocalStorage, sessionItem: o.SessionStorage} {
		for _, each := range items {
			value := encode(each.Value)
			if value == "null" {
				value = `""`
			} else if !strings.HasPrefix(value, `"`) {
				return fmt.Errorf("has an item %q whose value is not a string", each.Name)
			}
			s[Key{kind: kind, place: place, name: each.Name}] = Entry{value: value}
		}
	}
	if len(o.OPFS) > 0 {
		o.NotCopied = append(o.NotCopied, "its private file system")
	}
	for _, what := range o.NotCopied {
		s[Key{kind: omissionKind, place: place, name: what}] = Entry{}
	}
	for _, db := range o.IndexedDB {
		if err := s.addDatabase(place, db); err != nil {
			return fmt.Errorf("has an IndexedDB database %q %w", db.Name, err)
		}
	}
	return nil
}

func (s State) storageState() storageState {
	f := storageState{Cookies: []cookie{}, Origins: []origin{}}
	var origins []origin
	for _, key := range s.sortedKeys() {
		entry := s[key]
		if key.isCookie() {
			f.Cookies = append(f.Cookies, cookieOf(key, entry))
			continue
		}
		if len(origins) == 0 || origins[len(origins)-1].Place != key.place {
			origins = append(origins, origin{Place: key.place, LocalStorage: []item{}})
		}
		switch o := &origins[len(origins)-1]; key.kind {
		case localItem:
			o.LocalStorage = append(o.LocalStorage, item{key.name, json.RawMessage(entry.value)})
		case sessionItem:
			o.SessionStorage = append(o.SessionStorage, item{key.name, json.RawMessage(entry.value)})
		case databaseKind:
			o.IndexedDB = append(o.IndexedDB, databaseOf(key, entry))
		case recordKind: // sorted after the databases
			o.addRecord(key, entry)
		default:
			o.NotCopied = append(o.NotCopied, key.name)
		}
	}
	for _, o := range origins {
		if o.isEmbedded() {
			f.Embedded = append(f.Embedded, o)
		} else {
			f.Origins = append(f.Origins, o)
		}
	}
	return f
}

func cookieOf(key Key, e Entry) cookie {
	c := cookie{
		Name: key.name, Value: e.value, Domain: key.domain, Path: key.path, Expires: float64(cmp.Or(e.expires, -1)),
		HTTPOnly: e.httpOnly, Secure: e.secure, SameSite: e.sameSite, PartitionKey: key.place.TopLevelSite,
	}
	if c.PartitionKey != "" {
		c.CrossSiteAncestor = &e.crossSiteAncestor
	}
	return c
}
