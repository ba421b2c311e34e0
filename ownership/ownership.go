// Package ownership records which session owns which page, and translates between a session's page ids and target ids. It does no I/O.
//
// Each session counts its pages from 1 and never reuses an id. An id is looked up only in its own session's table, so it cannot name another session's page.
package ownership

import (
	"errors"
	"slices"
	"sync"

	"cdmcp-mux/internal/base/remedy"
)

var (
	// ErrTaken means that a target has an owner already.
	ErrTaken = errors.New("the page belongs to a session already")
	// ErrNoPages means that the session has no page to act on.
	ErrNoPages = errors.New("the session has no pages")
)

// Registry is every session's pages. P is whatever the caller keeps per page. Its zero value is ready to use.
type Registry[P any] struct {
	mu     sync.Mutex // guards the registry and all its tables; nothing is called while it is held
	owners map[string]*Table[P]
}

// Entry is one page as its session knows it.
type Entry[P any] struct {
	ID     int
	Target string
	Page   P
}

// Table is one session's pages.
type Table[P any] struct {
	registry *Registry[P]
	entries  []Entry[P] // by ID
	lastID   int
	// selected is kept after its page closes, so that a call without a page id fails instead of acting on another page.
	selected int
}

// NewTable starts a session's table.
func (r *Registry[P]) NewTable() *Table[P] { return &Table[P]{registry: r} }

// SkipIDs leaves the next count ids unused.
func (t *Table[P]) SkipIDs(count int) {
	t.registry.mu.Lock()
	defer t.registry.mu.Unlock()
	t.lastID += count
}

// Claim gives the target to this session and returns its new page id.
func (t *Table[P]) Claim(target string, page P) (int, error) {
	r := t.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.owners[target] != nil {
		return 0, ErrTaken
	}
	if r.owners == nil {
		r.owners = map[string]*Table[P]{}
	}
	r.owners[target] = t
	t.lastID++
	t.entries = append(t.entries, Entry[P]{ID: t.lastID, Target: target, Page: page})
	return t.lastID, nil
}

// Release forgets a page, and reports whether the session still had it.
func (t *Table[P]) Release(id int) bool {
	t.registry.mu.Lock()
	defer t.registry.mu.Unlock()
	i, found := t.index(id)
	if found {
		delete(t.registry.owners, t.entries[i].Target)
		t.entries = slices.Delete(t.entries, i, i+1)
	}
	return found
}

// Resolve returns the page with this id. Another session's id gives the same error as an unknown id.
func (t *Table[P]) Resolve(id int) (Entry[P], error) {
	t.registry.mu.Lock()
	defer t.registry.mu.Unlock()
	if i, found := t.index(id); found {
		return t.entries[i], nil
	}
	return Entry[P]{}, remedy.ListPages.Errorf("no page with id %d in this session", id)
}

// IsNew reports whether the session has never had a page.
func (t *Table[P]) IsNew() bool {
	t.registry.mu.Lock()
	defer t.registry.mu.Unlock()
	return t.lastID == 0
}

// Select sets the page for calls without a page id.
func (t *Table[P]) Select(id int) {
	t.registry.mu.Lock()
	defer t.registry.mu.Unlock()
	t.selected = id
}

// Selected returns the selected page. If it has closed, Selected fails until List or Select picks another, or only once if no page is left.
func (t *Table[P]) Selected() (Entry[P], error) {
	t.registry.mu.Lock()
	defer t.registry.mu.Unlock()
	if t.selected == 0 && len(t.entries) > 0 {
		t.selected = t.entries[0].ID
	}
	if i, found := t.index(t.selected); found {
		return t.entries[i], nil
	}
	lost := t.selected
	switch {
	case len(t.entries) > 0:
		return Entry[P]{}, remedy.SelectPage.Errorf("the selected page (%d) has been closed, and nothing was done", lost)
	case lost == 0:
		return Entry[P]{}, ErrNoPages
	default:
		t.selected = 0
		return Entry[P]{}, remedy.OpenPage.Errorf("the selected page (%d) has been closed, and nothing was done", lost)
	}
}

// Listing is a session's pages at one moment.
type Listing[P any] struct {
	Entries  []Entry[P]
	Selected int
	Lost     int // the id that was selected until its page went away, or 0
}

// List returns the pages to show to the client. If the selected page has closed, it selects the first page and reports the old id in Lost.
func (t *Table[P]) List() Listing[P] {
	t.registry.mu.Lock()
	defer t.registry.mu.Unlock()
	var lost int
	if _, found := t.index(t.selected); !found {
		lost, t.selected = t.selected, 0
		if len(t.entries) > 0 {
			t.selected = t.entries[0].ID
		}
	}
	return Listing[P]{Entries: slices.Clone(t.entries), Selected: t.selected, Lost: lost}
}

// Peek returns the pages and changes nothing.
func (t *Table[P]) Peek() Listing[P] {
	t.registry.mu.Lock()
	defer t.registry.mu.Unlock()
	return Listing[P]{Entries: slices.Clone(t.entries), Selected: t.selected}
}

func (t *Table[P]) index(id int) (int, bool) {
	return slices.BinarySearchFunc(t.entries, id, func(e Entry[P], id int) int { return e.ID - id })
}
