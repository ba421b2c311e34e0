package snapshot

import (
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab/isolatedworld"
)

func TestIDsSurviveDOMChanges(t *testing.T) {
	t.Parallel()
	p := openHTML(t, `<button id="moved">Moved</button><p id="count">One</p><button id="swapped">Swapped</button>`)
	before := p.capture(Options{})
	assert.Equal(t, Render(before, UIDFirst), Render(p.capture(Options{}), UIDFirst))
	highest := p.LastID()

	p.run(`document.body.append(moved); count.textContent = 'Two'; swapped.replaceWith(swapped.cloneNode(true))`)
	after := p.capture(Options{})
	assert.Equal(t, named(t, before, "Moved").ID, named(t, after, "Moved").ID)
	assert.Equal(t, named(t, before, "One").ID, named(t, after, "Two").ID)
	assert.Equal(t, named(t, before, "Swapped").ID, named(t, after, "Swapped").ID)
	assert.Equal(t, highest, p.LastID())
	assert.Equal(t, named(t, before, "Moved").ID, named(t, p.capture(Options{Verbose: true}), "Moved").ID)
}

func TestEachLineHasItsOwnID(t *testing.T) {
	t.Parallel()
	for _, p := range []testPage{openFile(t, "testdata", "controls.html"), openFile(t, pythonManual(t), "tutorial/controlflow.html")} {
		for _, verbose := range []bool{false, true} {
			owners := map[int]*Node{}
			p.capture(Options{Verbose: verbose}).Walk(func(n *Node) {
				assert.Nil(t, owners[n.ID], "shares its id with %s", n.lines(UIDFirst))
				owners[n.ID] = n
			})
		}
	}
}

func TestSubtree(t *testing.T) {
	t.Parallel()
	p := openHTML(t, `<p>Outside</p><form id="f" aria-label="Order"><input aria-label="Item"><button>Buy</button></form>`)
	form := named(t, p.capture(Options{}), "Order")
	require.Len(t, form.Children, 2)
	assert.Equal(t, Render(form, UIDFirst), Render(p.capture(Options{Root: form.ID}), UIDFirst))

	p.run(`f.hidden = true`)
	hidden := p.capture(Options{Root: form.ID})
	assert.Contains(t, hidden.Attributes, "hidden")
	assert.Empty(t, hidden.Children)

	p.run(`f.remove()`)
	for _, id := range []int{form.ID, p.LastID() + 1} {
		_, err := p.Capture(t.Context(), Options{Root: id})
		assert.ErrorIs(t, err, ErrRemoved)
	}
}

func TestCaptureNeverReachesTheNextDocument(t *testing.T) {
	t.Parallel()
	p := openHTML(t, `<button>Old</button>`)
	p.capture(Options{})
	_, err := cdp.Call(t.Context(), p.world.Session, page.Navigate, page.NavigateParams{URL: p.run("location.href") + "next"})
	require.NoError(t, err)
	require.Equal(t, "/next", p.run("location.pathname"))

	_, err = p.Capture(t.Context(), Options{})
	assert.ErrorIs(t, err, isolatedworld.ErrGone)
}
