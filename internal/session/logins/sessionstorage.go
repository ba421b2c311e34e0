package logins

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/domstorage"

	"cdmcp-mux/internal/browser/cdp"
)

// sessionStorage belongs to a tab, so no utility page can reach it. It is read through the tab's own frames, and given by js/handover.js.

//go:embed js/handover.js
var handOverScript string

const (
	handOverPrefix = "cdmcp-mux hand-over "
	// tabPatience bounds the wait for a page that is busy, or shows a dialog.
	tabPatience = 2 * time.Second
	// The limits of what is copied: of one origin in one tab, and of one session.
	maxSessionStorageBytes, maxTabChanges = 1 << 20, 5000
)

type handedItem struct {
	Name      string  `json:"name"`
	Value     *string `json:"value"`
	Overwrite bool    `json:"overwrite"`
}

func (t *Tab) handOverName() string { return handOverPrefix + t.id }

func isHandOver(name string) bool { return strings.HasPrefix(name, handOverPrefix) }

// dueAt returns the sessionStorage that the tab lacks at a place. The caller holds replica.mu.
// The saved login comes with the session's changes, so that a new tab undoes no sign-out or change of user.
func (t *Tab) dueAt(place Place) changes {
	due, isHere := changes{}, func(key Key) bool { return key.place == place }
	if saved := t.copy.replica.opened[place]; !t.given[place] && len(saved) > 0 {
		due = diff(nil, saved.with(t.copy.tabChanges.filter(isHere)))
	}
	maps.Copy(due, t.missed.filter(isHere))
	return due
}

func (t *Tab) needsHandOver(place Place) (needs bool) {
	t.copy.replica.locked(func() { needs = t.handsOver.Load() && len(t.dueAt(place)) > 0 })
	return needs
}

// handOver leaves the tab's sessionStorage where its next document at the place finds it. A popup keeps what it has from its opener.
func (t *Tab) handOver(ctx context.Context, u *utilityPage, place Place) error {
	var items []handedItem
	t.copy.replica.locked(func() {
		due := t.dueAt(place)
		for key, c := range due {
			item := handedItem{Name: key.name}
			if _, item.Overwrite = t.missed[key]; c.after != nil {
				item.Value = new(decode[string](c.after.value))
			}
			items = append(items, item)
			delete(t.missed, key)
		}
		t.given[place] = true
		t.known.apply(due)
	})
	if len(items) == 0 || !t.handsOver.Load() {
		return nil
	}
	return u.write(ctx, place, diff(nil, State{{kind: localItem, place: place, name: t.handOverName()}: {value: encode(encode(items))}}))
}

// pass gives the tab's frames a shared site's changes. localStorage has them already, but may tell the frame only after the agent's next action.
func (t *Tab) pass(changed changes) {
	if len(changed) == 0 {
		return
	}
	isNavigating := t.page.IsNavigating() // Chrome would deliver a command after the next document has begun to run
	t.copy.replica.locked(func() {
		shown := t.shown()
		for key, c := range changed {
			s, id := shown[key.place], &domstorage.StorageID{StorageKey: domstorage.SerializedStorageKey(key.place.storageKey()), IsLocalStorage: key.kind == localItem}
			switch {
			case key.kind != localItem && key.kind != sessionItem:
			case s == nil || isNavigating:
				if key.kind == sessionItem && t.given[key.place] {
					t.missed[key] = c
				}
			case c.after == nil:
				cdp.Post(s, domstorage.RemoveDOMStorageItem, domstorage.RemoveDOMStorageItemParams{StorageID: id, Key: key.name})
			case !hasUnpairedSurrogate(c.after.value):
				cdp.Post(s, domstorage.SetDOMStorageItem, domstorage.SetDOMStorageItemParams{StorageID: id, Key: key.name, Value: decode[string](c.after.value)})
			}
		}
	})
}

// hasUnpairedSurrogate reports whether a JSON string has no exact Go string.
func hasUnpairedSurrogate(encoded string) bool { return encode(decode[string](encoded)) != encoded }

// shown returns a session for each place at which the tab has a frame. The caller holds replica.mu.
func (t *Tab) shown() map[Place]*cdp.Session {
	shown := map[Place]*cdp.Session{}
	for _, f := range t.frames {
		shown[f.place] = f.session
	}
	return shown
}

// note records changes to the tab's sessionStorage. The caller holds replica.mu.
func (t *Tab) note(changed changes) {
	all := t.copy.tabChanges
	for key, c := range changed {
		if _, isKnown := all[key]; isKnown || len(all) < maxTabChanges {
			all[key] = c
			t.known.apply(changes{key: c})
			t.copy.replica.noted.version++
		}
	}
}

// startRead asks for a place's sessionStorage, and returns the function that records the answer.
// With wins, its values replace those that other tabs have stored later.
func (t *Tab) startRead(s *cdp.Session, place Place, wins bool) (finish func(context.Context) error) {
	reply := cdp.Start(s, domstorage.GetDOMStorageItems, domstorage.GetDOMStorageItemsParams{
		StorageID: &domstorage.StorageID{StorageKey: domstorage.SerializedStorageKey(place.storageKey())},
	})
	return func(ctx context.Context) error {
		read, err := reply.Wait(ctx)
		if cdp.Refused(err) || errors.Is(err, cdp.ErrDetached) { // the frame is sandboxed, or has gone
			return nil
		}
		if err != nil {
			return errors.New("its page does not answer. Close any dialog there, and try again")
		}
		now, size := State{}, 0
		for _, item := range read.Entries {
			now[Key{kind: sessionItem, place: place, name: item[0]}] = Entry{value: encode(item[1])}
			size += len(item[0]) + len(item[1])
		}
		if size > maxSessionStorageBytes {
			return fmt.Errorf("it is over the limit of %d MB", maxSessionStorageBytes>>20)
		}
		t.copy.replica.locked(func() {
			changed := diff(t.known.at(place), now)
			if wins {
				maps.Copy(changed, diff(nil, now))
			}
			t.note(changed)
		})
		return nil
	}
}

// readTabs records the sessionStorage of the open pages. The tab of the sign-in, if any, comes last and so wins.
func (c *Copy) readTabs(ctx context.Context, signedInAt *Tab, report Report) {
	ctx, cancel := context.WithTimeout(ctx, tabPatience)
	defer cancel()
	var reads []func()
	c.replica.locked(func() {
		tabs := slices.DeleteFunc(slices.Collect(maps.Keys(c.tabs)), func(t *Tab) bool { return t == signedInAt })
		if c.tabs[signedInAt] {
			tabs = append(tabs, signedInAt)
		}
		for _, t := range tabs {
			for place, s := range t.shown() {
				finish := t.startRead(s, place, t == signedInAt)
				reads = append(reads, func() {
					if err := finish(ctx); err != nil {
						report.leaveOut(place.key().site(), fmt.Sprintf("Not read: the sessionStorage of %s, as %v.", place.Origin, err))
					}
				})
			}
		}
	})
	for _, read := range reads {
		read()
	}
}
