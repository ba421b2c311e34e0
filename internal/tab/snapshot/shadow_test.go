package snapshot

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/tab/isolatedworld"
)

func TestShadowRoots(t *testing.T) {
	for _, mode := range []string{"open", "closed"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			p := openHTML(t, `<div id="early"><a href="#" slot="s">Slotted</a><a href="#">Unslotted</a></div><div id="late"></div>
				<script>
				const attach = (host, html) => Object.assign(host.attachShadow({mode: '`+mode+`'}), {innerHTML: html});
				attach(early, '<button>Inside</button><slot name="s"></slot>');
				</script>`)
			root := p.capture(Options{})
			assertOutline(t, root, `
				button "Inside"
				link "Slotted"`)
			assert.Equal(t, "early", p.ask(named(t, root, "Inside"), "node => parentOf(node).id"))
			assert.Equal(t, "slot", p.ask(named(t, root, "Slotted"), "node => parentOf(node).localName"))
			assert.Equal(t, mode, p.ask(named(t, root, "Inside"), "node => shadowOf(parentOf(node)).mode"))
			assert.Equal(t, "button Inside", p.ask(named(t, root, "Inside"), "node => `${roleOf(node)} ${nameOf(node)}`"))

			p.run(`attach(attach(late, '<p></p>').firstChild, '<span>Nested</span>').firstChild.addEventListener('click', () => {})`)
			assertOutline(t, p.capture(Options{}), `
				button "Inside"
				link "Slotted"
				generic "Nested" clickable`)
		})
	}
}

func TestClosedRootDeeperThanDescribeDepth(t *testing.T) {
	t.Parallel()
	p := openHTML(t, `<script>
		let host = document.body;
		for (let i = 0; i < 130; i++) host = host.appendChild(document.createElement('div'));
		host.attachShadow({mode: 'closed'}).innerHTML = '<button>Deep</button>';
		</script>`)
	assertOutline(t, p.capture(Options{}), `button "Deep"`)
}

func TestUncoverIgnoresFalseMatches(t *testing.T) {
	t.Parallel()
	p := openHTML(t, `<!-- <template shadowrootmode="closed"> --><div id="host"></div>`)
	uncovered := func() int {
		require.NoError(t, p.FindClosedRoots(t.Context()))
		count, err := isolatedworld.Call[int](t.Context(), p.world, "countClosedRoots")
		require.NoError(t, err)
		return count
	}
	assert.Equal(t, 0, uncovered())
	p.run(`void host.attachShadow({mode: 'closed'})`)
	assert.Equal(t, 1, uncovered())
}

func TestNodeCountDetectsClosedRoot(t *testing.T) {
	t.Parallel()
	p := openHTML(t, strings.Repeat("<i></i>", 4000)+`<!-- note --><template><b>Inert</b></template><input value="a"><div id="host"></div>
		<div><template shadowrootmode="open"><p hidden><template shadowrootmode="open">Nested</template></p></template></div>
		<iframe srcdoc="Framed<iframe></iframe>"></iframe>`)
	agrees := func() bool { return p.startNodeCount().agrees(t.Context()) }
	p.capture(Options{})
	require.True(t, p.isLarge)
	assert.True(t, agrees(), "the markup is not needed")

	p.run(`host.attachShadow({mode: 'closed'}).append('Hidden away')`)
	assert.False(t, agrees())
	named(t, p.capture(Options{}), "Hidden away")
	assert.True(t, agrees(), "the root is known now")
}

func TestOverlayRootIsCountedButNotCaptured(t *testing.T) {
	t.Parallel()
	p := openHTML(t, strings.Repeat("<i></i>", 4000)+`<div id="host"></div>`)
	p.run(`document.documentElement.appendChild(document.createElement('cdmcp-mux-pill-x')).attachShadow({mode: 'closed'}).innerHTML = '<button>Eject</button>'`)
	p.run(`host.attachShadow({mode: 'closed'}).innerHTML = '<button>Own</button>'`)
	assertOutline(t, p.capture(Options{}), `button "Own"`)
	assert.True(t, p.startNodeCount().agrees(t.Context()))
}
