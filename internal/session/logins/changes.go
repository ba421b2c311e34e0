package logins

import (
	"maps"
	"slices"
)

// change is one key's entry before and after. nil stands for none.
type change struct{ before, after *Entry }

type changes map[Key]change

func (s State) entry(key Key) *Entry {
	if entry, ok := s[key]; ok && !entry.expired() {
		return &entry
	}
	return nil
}

func sameValue(a, b *Entry) bool {
	return a == nil && b == nil || a != nil && b != nil && a.value == b.value
}

// isRenewal reports whether a cookie keeps its value, and only gets a new expiry or other attributes.
func (c change) isRenewal() bool { return sameValue(c.before, c.after) }

// diff returns what turns one state into another. An expired cookie counts as absent.
func diff(before, after State) changes {
	found := changes{}
	for key, entry := range after {
		if old, had := before[key]; (!had || old != entry) && !entry.expired() {
			found[key] = change{before.entry(key), after.entry(key)}
		}
	}
	for key, old := range before {
		if entry, has := after[key]; !old.expired() && (!has || entry.expired()) {
			found[key] = change{before.entry(key), nil}
		}
	}
	return found
}

func (s State) with(changed changes) State {
	next := make(State, len(s))
	maps.Copy(next, s)
	next.apply(changed)
	return next
}

// apply changes the state in place, so only its owner may call it.
func (s State) apply(changed changes) {
	for key, c := range changed {
		if c.after == nil {
			delete(s, key)
		} else {
			s[key] = *c.after
		}
	}
}

func (c changes) filter(keep func(Key) bool) changes {
	kept := maps.Clone(c)
	maps.DeleteFunc(kept, func(key Key, _ change) bool { return !keep(key) })
	return kept
}

func (c changes) undone() changes {
	undone := changes{}
	for key, each := range c {
		undone[key] = change{each.after, each.before}
	}
	return undone
}

// places lists the places whose storage changes.
func (c changes) places() []Place {
	places := map[Place]bool{}
	for key := range c {
		if key.isStorage() {
			places[key.place] = true
		}
	}
	return slices.SortedFunc(maps.Keys(places), Place.compare)
}

// merge returns which of a copy's changes the saved state takes.
//
// A site is in conflict if a value that the copy has changed has also changed in the saved state. A login is a whole, so
// the site then takes none of the changes, unless it wins. Even then, a value that the copy never had is not removed or renewed.
func (s State) merge(changed changes, wins func(site string) bool) (taken changes, lost []string) {
	hasMoved := func(key Key) bool { return !sameValue(s.entry(key), changed[key].before) }
	for key, c := range changed {
		if hasMoved(key) && !c.isRenewal() && !sameValue(s.entry(key), c.after) && !wins(key.site()) && !slices.Contains(lost, key.site()) {
			lost = append(lost, key.site())
		}
	}
	taken = changes{}
	for key, c := range changed {
		if hasMoved(key) && (c.after == nil || c.isRenewal()) || lost != nil && slices.Contains(lost, key.site()) {
			continue
		}
		taken[key] = change{s.entry(key), c.after}
	}
	slices.Sort(lost)
	return taken, lost
}

func everySite(string) bool { return true }
