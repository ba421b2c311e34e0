// Package focus restores an X11 desktop's focus when a browser steals it.
//
// Chromium on Linux asks the window manager to activate a window on every popup, and on every mouse press in the window's
// active tab, including synthetic ones. No flag disables this. But any X client can observe the request,
// so a Keeper immediately sends another one for the user's window.
package focus

import (
	"cmp"
	"maps"
	"sync/atomic"
	"time"

	"cdmcp-mux/internal/base/safe"

	"github.com/jezek/xgb/xproto"
)

const (
	// allowTimeout is how long after Allow the browser may take the focus.
	allowTimeout = 2 * time.Second
	// settleTime is the longest that a window manager takes to handle a request, or that a new window takes to request activation.
	settleTime = time.Second
)

// Keeper watches one browser. Its zero value is ready.
type Keeper struct {
	allowed atomic.Pointer[time.Time]

	// The fields below are used only by Run.
	active, previous xproto.Window
	vacated          time.Time     // since when no window has been active; zero while one is
	userWindow       xproto.Window // the last active window that did not steal the focus
	thieves          recent
	created          recent
}

// recent is a set of windows whose entries expire after settleTime.
type recent map[xproto.Window]time.Time

func (r recent) has(window xproto.Window) bool { return time.Since(r[window]) < settleTime }

func (r recent) add(window xproto.Window) {
	maps.DeleteFunc(r, func(old xproto.Window, _ time.Time) bool { return !r.has(old) })
	r[window] = time.Now()
}

// Allow lets the browser's next activation request through.
func (k *Keeper) Allow() { k.allowed.Store(new(time.Now())) }

// Run stops the browser with this process id from stealing the focus, until done is closed or the display is gone.
// env is the browser's environment. If it names no X11 display, Run returns at once.
func (k *Keeper) Run(env []string, browser int, done <-chan struct{}) error {
	d, err := openDesktop(env)
	if d == nil {
		return err
	}
	safe.Go(func() {
		<-done
		d.Close()
	})
	k.active, k.thieves, k.created = d.activeWindow(), recent{}, recent{}
	inBrowser := func(window xproto.Window) bool { return d.processOf(window) == browser }
	for {
		event, xErr := d.WaitForEvent() // X errors concern destroyed windows, and are ignored
		switch event := event.(type) {
		case nil:
			if xErr == nil {
				return nil
			}
		case xproto.CreateNotifyEvent:
			k.created.add(event.Window)
		case xproto.PropertyNotifyEvent:
			if event.Atom == d.activeAtom {
				k.noteActive(d.activeWindow())
			}
		case xproto.ClientMessageEvent:
			if d.isActivationRequest(event) && inBrowser(event.Window) && k.isTheft(event.Window, inBrowser) {
				k.thieves.add(event.Window)
				d.activate(k.userWindow)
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

// noteVacancy clears k.active if no window has been active for settleTime. A shorter gap is just a switch between windows.
func (k *Keeper) noteVacancy() {
	if !k.vacated.IsZero() && time.Since(k.vacated) > settleTime {
		k.active = xproto.WindowNone
	}
}

func (k *Keeper) isTheft(window xproto.Window, inBrowser func(xproto.Window) bool) bool {
	if asked := k.allowed.Swap(nil); asked != nil && time.Since(*asked) < allowTimeout {
		delete(k.thieves, window)
		delete(k.created, window)
		k.noteActive(window) // it may ask again before the property changes
		return false
	}
	k.noteVacancy()
	before := k.active
	if before == window && k.created.has(window) { // the window manager activated the new window before its request
		before = k.previous
	}
	if !k.thieves.has(before) {
		k.userWindow = before
	}
	mayBeUserPopup := k.created.has(window) && inBrowser(k.userWindow)
	return k.userWindow != xproto.WindowNone && k.userWindow != window && !mayBeUserPopup
}
