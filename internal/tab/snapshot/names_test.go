package snapshot

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestControlsWithinALabelGiveTheirValue(t *testing.T) {
	t.Parallel()
	root := openHTML(t, `<label><input type="checkbox">Flash <span role="slider" aria-valuenow="3.0" aria-valuetext="three"></span> times</label>
		<label><input type="checkbox">Ring <ul role="listbox" aria-label="count"><li role="option">1<li role="option" aria-selected="true">2</ul> times</label>
		<button aria-labelledby="l"></button><div id="l"><template shadowrootmode="open">Save <slot aria-label="unused"></slot></template>all</div>`).capture(Options{})
	assert.Equal(t, "checkbox", named(t, root, "Flash three times").Role)
	assert.Equal(t, "checkbox", named(t, root, "Ring 2 times").Role)
	assert.Equal(t, "button", named(t, root, "Save all").Role)
}

func TestCountersInAlternativeText(t *testing.T) {
	t.Parallel()
	assertOutline(t, openHTML(t, `<style>nav { counter-reset: step 2 } a::before { counter-increment: step; content: "" / "Step " counter(step) }</style>
		<nav><a href="/">Pay</a><a href="/" hidden>Gift</a><p><a href="/">Send</a></nav>`).capture(Options{}), `
		navigation
		  link "Step 3 Pay"
		  link "Step 4 Send"`)
}

func TestDeclaredRolesThatDoNotApply(t *testing.T) {
	t.Parallel()
	assertOutline(t, openHTML(t, `<h2 role="none" tabindex="-1">Kept</h2><h2 role="none">Plain</h2>
		<nav role="region">Unnamed</nav><nav role="region" aria-label="Map"></nav><img alt="" title="">`).capture(Options{}), `
		heading "Kept" level="2"
		"Plain"
		navigation
		  "Unnamed"
		region "Map"`)
}

func TestLandmarksThatNeedAName(t *testing.T) {
	t.Parallel()
	assertOutline(t, openHTML(t, `<aside>Page</aside><section aria-label=" "><aside>Note</aside><aside aria-label="Tips">Tip</aside></section>`).capture(Options{}), `
		complementary
		  "Page"
		"Note"
		complementary "Tips"
		  "Tip"`)
}
