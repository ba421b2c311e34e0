package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWaitingForVisibleTextAgreesWithTheSnapshot(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<p id="note" style="opacity: 0">Saved <img alt="Tick"></p>
		<div id="fold" style="height: 0; overflow: hidden">Answer <button aria-label="Copy"></button></div>
		<p>Two <b>parts</b></p><input type="checkbox" aria-label="Agree" style="opacity: 0">
		<div id="layer" hidden style="position: fixed; inset: 0"><div role="dialog" aria-modal="true">Sure?</div></div>`)
	found := func(texts ...string) {
		t.Helper()
		for _, text := range texts {
			assert.Contains(t, c.ok("wait_for", args{"text": []string{text}, "visible": true}), "found.")
		}
	}
	missed := func(texts ...string) {
		t.Helper()
		assert.Contains(t, c.fails("wait_for", args{"text": texts, "visible": true, "timeout": 300}), "timed out")
	}
	found("Two parts", "Agree")
	missed("Saved", "Tick", "Answer", "Copy")

	c.ok("evaluate_script", args{"function": "() => { note.style = fold.style = '' }"})
	found("Saved", "Tick", "Answer", "Copy")

	c.ok("evaluate_script", args{"function": "() => { layer.hidden = false }"})
	found("Sure?")
	missed("Two parts", "Copy")
	assert.NotContains(t, c.snapshot(), "Two parts")
}
