package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEverySessionsPageIsDrawnInTheSameWindow(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), serve(t, routes{"/": "<p>"})
	const drawn = `(async () => {
		for (let frame = 0; frame < 60; frame++) document.body.append(await new Promise(requestAnimationFrame));
		return [document.visibilityState, innerWidth, innerHeight, outerWidth, outerHeight]
	})()`
	first, second := m.connect(t), m.connect(t)
	first.open(site.URL)
	second.open(site.URL) // in the spare, which has waited minimised
	assert.Equal(t, first.eval(drawn), second.eval(drawn))
}
