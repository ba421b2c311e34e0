package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheDashboardAndThePillAgreeInAVisibleBrowser(t *testing.T) {
	t.Parallel()
	w := watch(t)
	w.open(serve(t, routes{"/": rows + `<title>Start</title><body style="background: red">
		<input aria-label="Code" oninput="document.title = 'Typed ' + value">`}).URL)
	w.bar()
	v := w.mux.view(t)
	v.sees(".card img", red)
	assert.Empty(t, areaOf(picture(t, w.call("take_screenshot", nil)), w.color, 1))

	waiting := w.later(bounded(t), "wait_for_human", args{"reason": "Enter the code"})
	w.awaitText("Enter the code")
	v.click(".card .help")
	v.clickRow(0)
	v.write("42")
	v.titleIs("Typed 42")
	w.press(atMainAnswer, "the person is done", func() bool { return len(waiting) > 0 })
	assert.Contains(t, receive(t, waiting).Text, "Verdict: succeeded")
	v.reads(".stage .state", "Idle")

	v.click(".take-over")
	w.awaitText("Resume")
	w.press(atResume, "the session goes on", func() bool { return !w.session().Ejected })
	v.reads(".stage .state", "Idle")
	w.desktop.click(w.control(atEject))
	v.reads(".stage .state", "Ejected")
	v.click(".stage .resume")
	v.reads(".stage .state", "Idle")
	assert.Contains(t, w.snapshot(), "42")
}
