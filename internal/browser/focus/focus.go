// Package focus gives an X11 desktop's focus back when a browser takes it unasked.
//
// Chromium on Linux asks the window manager to activate a window at each press in its front
// tab, whoever has sent that, and at each popup. No switch stops it. But every X client can
// hear the request, so a Keeper sends a second one right behind it, for the person's window.
package focus

import (
	"cmp"
	"maps"
	"sync/atomic"
	"time"

	"github.com/jezek/xgb/xproto"
)

const (
	// leave is how long the browser may take to come to the front when it is asked to.
	leave = 2 * time.Second
	// instant is the longest that a window manager takes over a request, and a new window to make one.
	instant = time.Second
)

// Keeper watches one browser. Its zero value is ready.
type Keeper struct {
	allowed atomic.Pointer[time.Time]

	// The rest belongs to Run.
	active, previous xproto.Window
	vacated          time.Time     // since when no window has been active; zero while one is
	persons          xproto.Window // the last active one that was no theft
	thieves          recent
	created          recent
}

// recent holds windows for an instant.
type recent map[xproto.Window]time.Time

func (r recent) has(window xproto.Window) bool { return time.Since(r[window]) < instant }

func (r recent) add(window xproto.Window) {
	maps.DeleteFunc(r, func(old xproto.Window, _ time.Time) bool { return !r.has(old) })
	r[window] = time.Now()
}

// Allow lets the browser's next request pass.
func (k *Keeper) Allow() { k.allowed.Store(new(time.Now())) }

// Run keeps the focus from the browser with this process id, until done is closed or the display has gone.
// env is the browser's. Without an X11 desktop in it, Run returns at once.
func (k *Keeper) Run(env []string, browser int, done <-chan struct{}) error {
	d, err := openDesktop(env)
	if d == nil {
		return err
	}
	go func() {
		<-done
		d.Close()
	}()
	k.active, k.thieves, k.created = d.activeWindow(), recent{}, recent{}
	isBrowsers := func(window xproto.Window) bool { return d.processOf(window) == browser }
	for {
		event, refusal := d.WaitForEvent() // a refusal is about a window that has gone
		switch event := event.(type) {
		case nil:
			if refusal == nil {
				return nil
			}
		case xproto.CreateNotifyEvent:
			k.created.add(event.Window)
		case xproto.PropertyNotifyEvent:
			if event.Atom == d.activeAtom {
				k.noteActive(d.activeWindow())
			}
		case xproto.ClientMessageEvent:
			if d.isApplicationsRequest(event) && isBrowsers(event.Window) && k.isTheft(event.Window, isBrowsers) {
				k.thieves.add(event.Window)
				d.activate(k.persons)
			}
		}
	}
}

func (k *Keeper) noteActive(window xproto.Window) {
	if window == xproto.WindowNone {
		k.vacated = cmp.Or(k.vacated, time.Now())
		return
	}
	k.noteVacancy()
	if k.vacated = (time.Time{}); window != k.active {
		k.previous, k.active = k.active, window
	}
}

// noteVacancy tells a desktop that the person has left empty from the moment between two windows.
func (k *Keeper) noteVacancy() {
	if !k.vacated.IsZero() && time.Since(k.vacated) > instant {
		k.active = xproto.WindowNone
	}
}

func (k *Keeper) isTheft(window xproto.Window, isBrowsers func(xproto.Window) bool) bool {
	if asked := k.allowed.Swap(nil); asked != nil && time.Since(*asked) < leave {
		delete(k.thieves, window)
		delete(k.created, window)
		k.noteActive(window) // it may ask twice before that shows
		return false
	}
	k.noteVacancy()
	before := k.active
	if before == window && k.created.has(window) { // the window manager did not wait to be asked
		before = k.previous
	}
	if !k.thieves.has(before) {
		k.persons = before
	}
	mayBeTheirPopup := k.created.has(window) && isBrowsers(k.persons)
	return k.persons != xproto.WindowNone && k.persons != window && !mayBeTheirPopup
}
