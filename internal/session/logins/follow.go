package logins

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/domstorage"
	"github.com/chromedp/cdproto/storage"

	"cdmcp-mux/internal/browser/cdp"
)

// A tab's events say what its pages store, so that most changes need no utility page, which takes a process to start.
// Those of localStorage and sessionStorage carry the values. Those of IndexedDB only name the database.

const (
	// A tab whose storage events pass floodBytes in a second is not followed for floodPause, since they share the pipe with all sessions.
	floodBytes, leastEventBytes = 4 << 20, 1 << 10
	floodPause                  = 10 * time.Second
	maxNotedBytes               = 32 << 20
	maxTrackedPlaces            = 100
)

// noted is what a context's pages are known to have stored. Its replica's mutex guards it.
type noted struct {
	version      int     // counts the changes to it, and to the replica's base
	entries      changes // only their after counts
	bytes        int     // of the localStorage among them
	cleared      map[Place]bool
	unread       visited // the places that have changed in ways that no event has told
	hasNewCookie bool    // a response has set a cookie since they were read
}

func (n *noted) set(key Key, entry *Entry) {
	size := func(e *Entry) int {
		if e == nil || key.kind != localItem {
			return 0
		}
		return len(key.name) + len(e.value)
	}
	if grown := n.bytes + size(entry) - size(n.entries[key].after); grown <= maxNotedBytes {
		n.entries[key], n.bytes = change{after: entry}, grown
		n.version++
	}
}

// replace makes these changes all that is known of some keys.
func (n *noted) replace(isMeant func(Key) bool, changed changes) {
	old := n.entries.filter(isMeant)
	isSame := func(a, b change) bool {
		return a.after == b.after || a.after != nil && b.after != nil && *a.after == *b.after
	}
	if maps.EqualFunc(old, changed, isSame) {
		return
	}
	for key := range old {
		n.set(key, nil)
		delete(n.entries, key)
	}
	for key, c := range changed {
		n.set(key, c.after)
	}
}

// over returns a state with what has been noted.
func (n *noted) over(start State) State {
	now := start.filter(func(key Key) bool { return key.kind != localItem || !n.cleared[key.place] })
	now.apply(n.entries)
	return now
}

// storageEvent has the fields of all four DOMStorage events.
type storageEvent struct {
	Storage  domstorage.StorageID `json:"storageId"`
	Key      *string              `json:"key"`      // nil when the storage is cleared
	NewValue json.RawMessage      `json:"newValue"` // nil when the item is removed
}

// isFlooded counts a storage event, and stops following the tab if there are too many. It runs on the CDP reader.
func (t *Tab) isFlooded(event cdp.Event) (is bool) {
	t.copy.replica.locked(func() {
		if time.Since(t.eventsSince) > time.Second && t.mutedAt.IsZero() {
			t.eventsSince, t.eventBytes = time.Now(), 0
		}
		t.eventBytes += max(len(event.Params), leastEventBytes)
		if is = t.eventBytes > floodBytes; is && t.mutedAt.IsZero() {
			t.mutedAt = time.Now()
			for _, s := range t.shown() {
				cdp.Post(s, domstorage.Disable, cdptypes.Empty{})
			}
			t.markShownUnread()
		}
	})
	return is
}

// markShownUnread is for changes that the tab's events have not told. The caller holds replica.mu.
func (t *Tab) markShownUnread() {
	for place := range t.shown() {
		t.copy.replica.noted.unread.add(place)
	}
}

// resumeFollowing ends the pause after a flood, if it is time.
func (t *Tab) resumeFollowing(ctx context.Context) {
	var reads []func(context.Context) error
	sessions := t.page.FrameSessions()
	t.copy.replica.locked(func() {
		if t.mutedAt.IsZero() || time.Since(t.mutedAt) < floodPause {
			return
		}
		t.mutedAt = time.Time{}
		t.markShownUnread()
		for _, s := range sessions {
			cdp.Post(s, domstorage.Enable, cdptypes.Empty{})
		}
		for place, s := range t.shown() {
			reads = append(reads, t.startRead(s, place, false))
		}
	})
	ctx, cancel := context.WithTimeout(ctx, tabPatience)
	defer cancel()
	for _, finish := range reads {
		_ = finish(ctx) // keeping the login reads it again, and reports a failure
	}
}

func (t *Tab) noteStorageEvent(event cdp.Event) {
	if t.isFlooded(event) {
		return
	}
	e, err := cdp.Decode[storageEvent](event.Params)
	r, key := t.copy.replica, Key{kind: sessionItem, place: parseStorageKey(string(e.Storage.StorageKey))}
	if err != nil || key.place.Origin == "" || !e.Storage.IsLocalStorage && len(e.NewValue) > maxSessionStorageBytes {
		return
	}
	var entry *Entry
	if e.NewValue != nil {
		entry = &Entry{value: encode(e.NewValue)}
	}
	if e.Key != nil {
		key.name = *e.Key
	}
	r.locked(func() {
		switch {
		case !e.Storage.IsLocalStorage && e.Key == nil:
			t.note(diff(t.known.at(key.place), nil))
		case !e.Storage.IsLocalStorage:
			t.note(changes{key: {after: entry}})
		case e.Key == nil:
			r.noted.replace(func(other Key) bool { return other.kind == localItem && other.place == key.place }, nil)
			r.noted.cleared[key.place] = true
			r.noted.version++
		case !isHandOver(key.name):
			key.kind = localItem
			r.noted.set(key, entry)
		}
	})
	if !e.Storage.IsLocalStorage && r.sharedKeys()(key.place.key()) {
		r.exchangeSoon()
	}
}

// track asks for the IndexedDB events of a place that one of the tab's frames is going to. The caller holds replica.mu.
func (t *Tab) track(place Place) {
	if place.Origin == "" || t.tracked.has(place) || !t.copy.isFollowed() {
		return
	}
	if len(t.tracked) == maxTrackedPlaces {
		cdp.Post(t.page.Session(), storage.UntrackIndexedDBForStorageKey, storage.UntrackIndexedDBForStorageKeyParams{StorageKey: t.tracked[0].storageKey()})
		t.tracked = t.tracked[1:]
	}
	t.tracked = append(t.tracked, place)
	cdp.Post(t.page.Session(), storage.TrackIndexedDBForStorageKey, storage.TrackIndexedDBForStorageKeyParams{StorageKey: place.storageKey()})
}

// noteDatabaseEvent ignores a database that is known to be too large, such as a mail application's cache.
func (t *Tab) noteDatabaseEvent(event cdp.Event) {
	e, _ := cdp.Decode[storage.EventIndexedDBContentUpdated](event.Params) // the list's event has its storageKey too
	r, place := t.copy.replica, parseStorageKey(e.StorageKey)
	r.locked(func() {
		if _, isTooLarge := r.noted.entries[omission{Reason: "size", Database: e.DatabaseName}.key(place)]; !isTooLarge && place.Origin != "" {
			r.noted.unread.add(place)
		}
	})
}
