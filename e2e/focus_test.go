package e2e

import (
	"image"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const workPage = `<title>Work</title><input aria-label="Name"><button onclick="this.textContent += event.isTrusted">Order</button>
	<a href="/" target="_blank">Tab</a><button onclick="window.open('/', '', 'popup')">Window</button>`

func (d *desktop) awaitFocus(title string) {
	d.t.Helper()
	eventually(d.t, "the focus is on "+title, func() bool { return strings.HasPrefix(d.focused(), title) })
}

// settled is the window with the focus, once the window manager has answered all that was asked of it before.
func (d *desktop) settled() string {
	d.t.Helper()
	d.moves++
	d.xdotool("search --name Editor windowmove --sync %d 0", 1200+10*(d.moves%2))
	return d.focused()
}

func watchFromEditor(t *testing.T) *watched {
	t.Helper()
	w := watch(t)
	w.desktop.launch("xlogo", "-title", "Editor")
	w.desktop.awaitFocus("Editor")
	return w
}

func TestAgentsLeaveTheDesktopsFocusAlone(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{"/": workPage})
	w := watchFromEditor(t)

	first := w.open(site.URL)
	w.bar()
	assert.Equal(t, "Editor", w.desktop.focused(), "new_page")
	for _, step := range []struct {
		tool      string
		arguments args
	}{
		{"fill", args{"uid": w.uid(`textbox "Name"`), "value": "Ada"}}, {"press_key", args{"key": "Tab"}}, {"hover", args{"uid": w.uid(`button "Order"`)}},
		{"take_screenshot", nil}, {"resize_page", args{"width": 900, "height": 600}}, {"evaluate_script", args{"function": "() => window.focus()"}},
		{"navigate_page", args{"url": site.Other}}, {"new_page", args{"url": site.URL}}, {"select_page", args{"pageId": first}},
	} {
		w.ok(step.tool, step.arguments)
		assert.Equal(t, "Editor", w.desktop.focused(), "%s %v", step.tool, step.arguments)
	}
	for _, target := range []string{`button "Order`, `button "Order`, `button "Window"`, `link "Tab"`} {
		w.ok("click", args{"uid": w.uid(target)})
		eventually(t, "the focus is back after "+target, func() bool { return w.desktop.settled() == "Editor" })
	}
	w.uid(`button "Ordertruetrue"`)

	w.ok("select_page", args{"pageId": first, "bringToFront": true})
	w.desktop.awaitFocus("Work")
	w.ok("click", args{"uid": w.uid(`button "Order`)})
	assert.Contains(t, w.desktop.settled(), "Work")

	w.desktop.xdotool("key ctrl+t")
	eventually(t, "the person's tab is in front", func() bool { return !strings.HasPrefix(w.desktop.focused(), "Work") })
	w.desktop.xdotool("search --name Editor windowactivate --sync")
	w.ok("click", args{"uid": w.uid(`button "Order`)})
	assert.Equal(t, "Editor", w.desktop.focused(), "behind the person's tab, a click does not take it even for an instant")
}

func TestThePersonKeepsTheBrowserWindowThatTheyChose(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{"/": workPage, "/theirs": `<title>Theirs</title><body onclick="window.open('/sign-in', '', 'popup')" style="height: 100vh">`, "/sign-in": `<title>Sign in</title>`})
	w := watchFromEditor(t)
	agents := w.open(site.URL)
	w.open(site.URL + "/theirs")
	w.desktop.xdotool("search --sync --name Theirs windowraise")
	w.desktop.settled()
	w.desktop.click(image.Pt(600, 400))
	w.desktop.awaitFocus("Sign in")

	w.ok("select_page", args{"pageId": agents})
	w.ok("click", args{"uid": w.uid(`button "Order`)})
	eventually(t, "the focus is back", func() bool { return strings.HasPrefix(w.desktop.settled(), "Sign in") })
}
