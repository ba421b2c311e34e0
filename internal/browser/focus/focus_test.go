package focus

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/jezek/xgb/xproto"
	"github.com/stretchr/testify/assert"
)

func TestFocusReturnsToTheUsersWindow(t *testing.T) {
	const none, editor, page, popup xproto.Window = 0, 1, 2, 3
	inBrowser := func(window xproto.Window) bool { return window >= page }
	opensActive := func(k *Keeper) {
		k.created.add(popup)
		k.noteActive(none)
		k.noteActive(popup)
	}
	leaveEmpty := func(k *Keeper) {
		k.noteActive(none)
		time.Sleep(time.Minute)
	}
	for name, c := range map[string]struct {
		before            func(*Keeper)
		requester, goesTo xproto.Window
	}{
		"a click":                               {func(*Keeper) {}, page, editor},
		"between two windows":                   {func(k *Keeper) { k.noteActive(none) }, page, editor},
		"a popup that is active before it asks": {opensActive, popup, editor},
		"the user's own popup":                  {func(k *Keeper) { k.noteActive(page); opensActive(k) }, popup, none},
		"a page that was called to the front":   {(*Keeper).Allow, page, none},
		"an empty desktop":                      {leaveEmpty, page, none},
		"a popup on an empty desktop":           {func(k *Keeper) { leaveEmpty(k); opensActive(k) }, popup, none},
		"back from an empty desktop":            {func(k *Keeper) { leaveEmpty(k); k.noteActive(editor) }, page, editor},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				k := &Keeper{active: editor, thieves: recent{}, created: recent{}}
				c.before(k)
				goesTo := none
				if k.isTheft(c.requester, inBrowser) {
					goesTo = k.userWindow
				}
				assert.Equal(t, c.goesTo, goesTo)
			})
		})
	}
}
