package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const antdPage = `<div id="root" style="padding: 40px"></div><div style="height: 3000px"></div>
	<script src="/npm/react/umd/react.production.min.js"></script><script src="/npm/react-dom/umd/react-dom.production.min.js"></script>
	<script src="/npm/dayjs/dayjs.min.js"></script><script src="/npm/antd/dist/antd.min.js"></script>
	<script>const h = React.createElement, show = (...children) => ReactDOM.flushSync(() => ReactDOM.createRoot(root).render(h('div', null, ...children)))</script>`

func TestAClickAvoidsTheControlsInsideItsTarget(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<script>pressed = []; note = (e, what) => { e.stopPropagation(); pressed.push(what); log.textContent = pressed }</script><p id="log"></p>
		<div role="button" aria-label="Open draft" onclick="note(event, 'open')" style="width: 300px; display: flex; justify-content: space-between">
			<span>Draft</span><button onclick="note(event, 'delete')">Delete</button><span>Today</span></div>
		<label style="display: inline-block"><input type="checkbox" id="terms" hidden>I accept <a href="/terms">the terms of this service</a> fully</label>
		<ul role="menu"><li role="menuitem" style="padding: 20px; width: 60px"><a href="#" style="display: block" onclick="note(event, 'link')">Settings</a></ul>
		<div role="button" aria-label="Both" style="display: flex; width: 200px">
			<button style="flex: 1" onclick="note(event, 'yes')">Yes</button><button style="flex: 1" onclick="note(event, 'no')">No</button></div>`)
	c.click("succeeded", `"Open draft"`)
	c.click("succeeded", `checkbox`)
	c.holds("[terms.checked, location.pathname]", []any{true, "/"})
	c.click("succeeded", `menuitem`)
	assert.Contains(t, c.fails("click", args{"uid": c.uid(`"Both"`)}), "would press a control inside it")
	c.holds("pressed", []string{"open", "link"})
}

func TestAClickReachesPastAStickyColumn(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<div style="width: 400px; overflow: auto; display: flex">
		<div style="position: sticky; left: 0; flex: 0 0 300px; background: white">Name</div><div style="flex: 0 0 600px"></div>
		<button onclick="this.textContent = 'Done'">Edit</button><div style="flex: 0 0 600px"></div></div>`)
	c.click("succeeded", `button "Edit"`)
	assert.Contains(t, c.snapshot(), `button "Done"`)
}

func TestAClickFollowsAFramesTransform(t *testing.T) {
	t.Parallel()
	c := connect(t)
	for name, style := range map[string]string{
		"rotated": "transform: rotate(90deg)", "mirrored": "scale: -1 0.7", "skewed": "transform: skewX(25deg); rotate: 160deg", "zoomed": "zoom: 1.5; rotate: z 30deg",
		"in perspective": "transform: perspective(300px) rotateY(50deg) rotateX(25deg)",
	} {
		c.open(serve(t, routes{
			"/":      `<div style="margin: 100px; width: 340px; ` + style + `"><iframe src="/inner" style="padding: 7px; border: 5px solid; transform: scale(0.9)"></iframe></div>`,
			"/inner": `<button onclick="this.textContent = 'Done'">Go</button>`,
		}).URL)
		c.click("succeeded", `button "Go"`)
		assert.Contains(t, c.snapshot(), `button "Done"`, name)
	}
}

func TestAWidgetsOwnPartsAreNoCover(t *testing.T) {
	t.Parallel()
	c := onApp(t, "antd", antdPage+`<script>
		const options = Array.from({length: 200}, (_, i) => ({value: 'Tea ' + i}));
		show(h(antd.Select, {'aria-label': 'Tea', showSearch: true, defaultValue: 'Tea 0', options, style: {width: 200}, onChange: value => window.chosen = value}))</script>
		<div style="position: absolute; top: 400px"><input aria-label="Plain"><div style="position: absolute; inset: 0; background: grey">Loading</div></div>`)
	assert.Contains(t, c.fails("click", args{"uid": c.uid(`textbox "Plain"`)}), "is covered by")
	c.click("succeeded", `combobox "Tea"`)

	assert.Contains(t, c.act("succeeded", "scroll", args{"uid": c.uid(`"Tea 5"`), "amount": 640}), " to 640 of ")
	c.holds("scrollY", 0)
	c.click("succeeded", `option "Tea 23"`)
	c.holds("chosen", "Tea 23")
}

func TestScrollingAListThatHandlesTheWheel(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<div id="list" style="height: 100px; overflow: hidden"><div id="content" style="height: 500px"><button>Row</button></div></div>
		<div style="height: 40px; overflow: hidden"><p style="height: 200px; margin: 0"><button>Clipped</button></div><div style="height: 3000px"></div>
		<script>offset = 0; list.addEventListener('wheel', event => {
			event.preventDefault();
			offset = Math.max(0, Math.min(400, offset + event.deltaY * event.isTrusted));
			content.style.transform = 'translateY(' + -offset + 'px)';
		})</script>`)
	row := c.uid(`button "Row"`)
	assert.Contains(t, c.act("succeeded", "scroll", args{"uid": row, "amount": 70}), "to 70 px.")
	assert.Contains(t, c.act("succeeded", "scroll", args{"uid": row, "direction": "bottom"}), "to 400 px.")
	assert.Contains(t, c.act("uncertain", "scroll", args{"uid": row, "direction": "down"}), "Nothing moved")
	c.act("succeeded", "scroll", args{"uid": row, "direction": "top"})
	c.holds("[offset, scrollY]", []int{0, 0})

	assert.Contains(t, c.act("succeeded", "scroll", args{"uid": c.uid(`button "Clipped"`), "amount": 50}), "scrolled the page to 50 of")
	c.holds("scrollY", 50)
}

func TestAClickIsATapUnderTouchEmulation(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<button onclick="seen.push(event.pointerType); this.textContent = 'Done'" ontouchstart="seen.push('start')">Go</button>
		<button ontouchend="event.preventDefault(); this.textContent = 'Touched'">Touch only</button><script>seen = []</script>`)
	c.ok("emulate", args{"viewport": "390x800x1,mobile,touch"})
	c.click("succeeded", `button "Go"`)
	c.holds("seen", []string{"start", "touch"})
	c.click("succeeded", `button "Touch only"`)
}
