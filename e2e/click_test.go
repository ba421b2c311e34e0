package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// recordsClicks shows the id of what was last clicked, if the click was trusted.
const recordsClicks = `<output id="hit"></output><script>document.addEventListener('click', e => {
	if (e.isTrusted) hit.textContent = e.composedPath().find(n => n.id)?.id;
}, true)</script>`

func TestClickReachesItsElement(t *testing.T) {
	t.Parallel()
	c := onPage(t, recordsClicks+`
		<header style="position: sticky; top: 0; height: 120px; background: white; z-index: 1">Sticky</header>
		<p style="width: 9em">Some text and <a id="wrapped" href="#w">a link that wraps</a> around</p>
		<div style="height: 60px; overflow: auto"><div style="height: 900px"></div><button id="nested">Nested</button></div>
		<label id="styled"><input id="box" type="checkbox" style="position: absolute; opacity: 0; width: 0; height: 0"><span>Styled</span></label>
		<div style="position: relative"><button id="partly" style="width: 200px">Partly</button><div style="position: absolute; inset: 0; width: 130px"></div></div>
		<button id="turned" style="transform: rotate(45deg) scale(.7)">Turned</button>
		<svg width="40" height="40"><circle id="dot" role="button" aria-label="Dot" cx="20" cy="20" r="15"/></svg>
		<div id="host"><template shadowrootmode="closed"><button>Closed root</button></template></div>
		<div><template shadowrootmode="open"><button id="slotted"><slot></slot></button></template>Slotted</div>
		<span id="icon" class="icon-trash" style="display: inline-block; width: 16px; height: 16px; cursor: pointer"></span>
		<form><input name="matches"><input name="closest"><input name="id"><input name="parentElement"><button type="button" id="shadowed">In a form</button></form>
		<img usemap="#m" width="100" height="50" alt="Map" src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>"><map name="m"><area id="area" href="#a" alt="East" coords="60,0,100,50"></map>
		<div style="height: 3000px"></div><a id="far" href="#far">Far down</a>
		<div style="width: 5000px; text-align: right"><button id="wide">Far right</button></div>`)
	for _, row := range [][2]string{
		{`link "Far down"`, "far"}, {`link "a link that wraps"`, "wrapped"}, {`button "Far right"`, "wide"}, {`button "Nested"`, "nested"},
		{`checkbox "Styled"`, "box"}, {`button "Partly"`, "partly"}, {`button "Turned"`, "turned"}, {`button "Dot"`, "dot"},
		{`button "Closed root"`, "host"}, {`button "Slotted"`, "slotted"}, {`clickable hint=`, "icon"}, {`button "In a form"`, "shadowed"}, {`link "East"`, "area"},
	} {
		c.row(row[1], func(_ *testing.T, c *client) {
			c.click("succeeded", row[0])
			c.holds("hit.textContent", row[1])
		})
	}
}

func TestClickNamesWhatIsInItsWay(t *testing.T) {
	t.Parallel()
	c := onPage(t, recordsClicks+`<style>.spot {position: relative} .over {position: absolute; inset: 0; background: white}</style>
		<div class="spot"><a href="#x">Covered</a><div id="cookies" class="over">We use cookies</div></div>
		<div class="spot"><a href="#x">Under a form</a><form class="over" aria-label="Survey"><input name="id" hidden><input name="matches" hidden><input name="classList" hidden></form></div>
		<div class="spot" onpointermove="menu.hidden = false"><button>Shy</button><div id="menu" class="over" hidden>Menu</div></div>
		<button disabled>Off</button> <div role="button" aria-disabled="true">Dimmed</div>
		<button style="pointer-events: none">Deaf</button>
		<button style="position: fixed; left: -500px">Away</button>
		<button id="hides">Hides</button> <button id="goes">Goes</button> <button>Behind</button><dialog id="modal" aria-label="Terms">Terms</dialog>`)
	for _, row := range []struct{ line, first, cause string }{
		{`link "Covered"`, "0", `is covered by div#cookies.over "We use cookies"`},
		{`link "Under a form"`, "0", `is covered by form "Survey"`},
		{`button "Shy"`, "0", `is covered by div#menu.over "Menu"`},
		{`button "Off"`, "0", `button "Off" is disabled`},
		{`button "Dimmed"`, "0", `button "Dimmed" is disabled`},
		{`button "Deaf"`, "0", "takes no pointer events"},
		{`button "Away"`, "0", "is outside the viewport"},
		{`button "Hides"`, "hides.hidden = true", "is not visible"},
		{`button "Goes"`, "goes.remove()", "has been removed from the page"},
		{`button "Behind"`, "modal.showModal()", `is covered by dialog "Terms"`},
	} {
		c.row(row.line, func(t *testing.T, c *client) {
			uid := c.uid(row.line)
			c.eval(row.first)
			assert.Contains(t, c.fails("click", args{"uid": uid}), row.cause)
			c.holds("hit.textContent", "")
		})
	}
}

func TestClickWaitsForAnElementToComeToRest(t *testing.T) {
	t.Parallel()
	c := onPage(t, recordsClicks+`<button id="sliding">Sliding</button>`)
	uid := c.uid("Sliding")
	c.ok("evaluate_script", args{"waitForStableDom": false, "function": `() => void sliding.animate({translate: ['0', '600px']}, {duration: 400, fill: 'forwards'})`})
	c.act("succeeded", "click", args{"uid": uid})
	c.holds("hit.textContent", "sliding")
}

func TestClickArguments(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<button ondblclick="this.textContent = 'Twice'">Once</button>
		<select aria-label="Size" onchange="document.title = this.value"><option>S<option>M<option disabled>L</select>`)
	assert.Regexp(t, `(?s)^Successfully double clicked on the element.\nElement: button "Once"\n## Latest page snapshot\n.*button "Twice"`,
		c.act("succeeded", "click", args{"uid": "@" + c.uid("Once"), "dblClick": true, "includeSnapshot": true}))
	c.click("succeeded", `option "M"`)
	c.holds("document.title", "M")
	assert.Contains(t, c.fails("click", args{"uid": c.uid(`option "L"`)}), `the option "L" is disabled`)

	// An open list of options is a window of the browser's, which would swallow the input that follows.
	c.ok("click", args{"uid": c.uid(`combobox "Size"`)})
	c.click("succeeded", `option "S"`)
	c.eval(`document.querySelector('button').onclick = () => document.title = 'Free'`)
	c.click("succeeded", `button "Twice"`)
	c.holds("document.title", "Free")
}

func TestClickAt(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<body style="margin: 0; height: 3000px"><canvas id="pad" style="position: fixed" width="300" height="300"
		onclick="document.title = [event.clientX, event.clientY, event.detail]"></canvas>`, "--experimentalVision", "--viewport=800x600")
	c.eval("scrollTo(0, 500)")
	assert.Contains(t, c.act("succeeded", "click_at", args{"x": 120, "y": 80}), "Successfully clicked at the coordinates, on ")
	c.holds("document.title", "120,80,1")
	assert.Contains(t, c.act("succeeded", "click_at", args{"x": 20.5, "y": 30, "dblClick": true, "includeSnapshot": true}), `RootWebArea "20,30,2"`)
	c.act("uncertain", "click_at", args{"x": 700, "y": 500})
	assert.Contains(t, c.fails("click_at", args{"x": 900, "y": 10}), "outside the viewport, which is 800x600")
}

func TestHover(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<style>nav ul {display: none} nav:hover ul {display: block} #a + p {display: none} #a:hover + p {display: block}</style>
		<nav><button>Products</button><ul><li><a href="#tea">Tea</a></ul></nav>
		<button onmouseenter="setTimeout(() => tip.textContent = 'A tooltip', 200)">Help</button><p id="tip"></p>
		<button>Plain</button> <div><button id="a">Swap</button><p>Shown</p></div>`)
	assert.Contains(t, c.act("succeeded", "hover", args{"uid": c.uid("Products"), "includeSnapshot": true}), `link "Tea"`)
	assert.Contains(t, c.click("succeeded", `link "Tea"`), "#tea")
	c.ok("hover", args{"uid": c.uid("Plain")})
	assert.Contains(t, c.act("succeeded", "hover", args{"uid": c.uid("Help"), "includeSnapshot": true}), "A tooltip")
	c.act("uncertain", "hover", args{"uid": c.uid("Plain")})

	// One menu closes as another opens, so as many elements show as before.
	c.ok("hover", args{"uid": c.uid("Swap")})
	c.eval(`document.querySelector('nav li').remove()`)
	c.act("succeeded", "hover", args{"uid": c.uid("Products")})
}

func TestDrag(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<style>div {width: 120px; height: 40px; margin: 20px; user-select: none}</style>
		<div draggable="true" ondragstart="event.dataTransfer.setData('text', 'cargo')">Card</div>
		<div role="region" aria-label="Bin" ondragover="event.preventDefault()" ondrop="this.textContent = 'Bin has ' + event.dataTransfer.getData('text')"></div>
		<div id="knob" role="button">Knob</div> <div role="region" aria-label="Slot"></div> <div role="region" aria-label="Wall"></div>
		<div style="height: 3000px"></div>
		<div role="region" aria-label="Cellar" ondragover="event.preventDefault()" ondrop="this.textContent = 'Cellar has ' + event.dataTransfer.getData('text')"></div>
		<script>
			knob.onpointerdown = e => { knob.setPointerCapture(e.pointerId); knob.moves = 0 };
			knob.onpointermove = e => knob.moves += e.buttons;
			knob.onpointerup = e => document.title = knob.moves > 2 && document.elementFromPoint(e.x, e.y).ariaLabel;
		</script>`)
	drag := func(verdict, from, to string) string {
		return c.act(verdict, "drag", args{"from_uid": c.uid(from), "to_uid": c.uid(to), "includeSnapshot": true})
	}
	assert.Contains(t, drag("succeeded", "Card", `"Bin"`), "Bin has cargo")
	assert.Contains(t, drag("succeeded", "Card", `"Cellar"`), "Cellar has cargo")
	drag("uncertain", "Card", `"Wall"`)
	assert.Contains(t, drag("succeeded", "Knob", `"Slot"`), `RootWebArea "Slot"`)
	assert.Contains(t, drag("succeeded", "Knob", `"Cellar"`), `RootWebArea "Cellar"`)
	assert.Contains(t, c.fails("drag", args{"from_uid": c.uid("Card"), "to_uid": "e9999"}), "no snapshot has had the uid e9999")
}

func TestScroll(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{
		"/": `<body style="margin: 0"><div style="height: 2000px; width: 1800px"></div><button id="end" style="display: block; height: 20px">End</button><div style="height: 580px"></div>`,
		"/app": `<body style="margin: 0; height: 100vh; overflow: hidden; display: flex">
			<nav id="side" aria-label="Side" style="width: 150px; overflow: auto"><p style="margin: 0; height: 1600px"><a href="#">Inbox</a></nav>
			<main id="feed" style="flex: 1; overflow: auto; scroll-behavior: smooth"><div style="height: 3000px"></div><div id="more" style="height: 10px"></div></main>
			<script>new IntersectionObserver(([e]) => e.isIntersecting && fetch('/').then(() => more.textContent = 'Next batch')).observe(more)</script>`,
		"/framed": `<body style="margin: 0; overflow: hidden"><iframe src="{{other}}/" style="border: 0; width: 100vw; height: 100vh"></iframe>`,
	})
	c := connect(t, "--viewport=800x600")
	c.open(site.URL)
	assert.Contains(t, c.act("succeeded", "scroll", nil), "scrolled the page to 510 of 2000 px")
	c.act("succeeded", "scroll", args{"direction": "up", "amount": 110})
	c.act("succeeded", "scroll", args{"direction": "right", "amount": 300})
	c.act("succeeded", "scroll", args{"direction": "left", "amount": 100})
	c.holds("[scrollX, scrollY]", []int{200, 400})
	c.act("succeeded", "scroll", args{"direction": "top"})
	assert.Contains(t, c.act("uncertain", "scroll", args{"direction": "up"}), "Nothing moved: the page is at 0 of 2000 px already")
	c.act("succeeded", "scroll", args{"uid": c.uid("End")})
	c.holds("end.getBoundingClientRect().y", 290)

	c.visit("succeeded", site.URL+"/app")
	assert.Contains(t, c.act("succeeded", "scroll", args{"direction": "bottom", "includeSnapshot": true}), "Next batch")
	assert.Contains(t, c.act("succeeded", "scroll", args{"uid": c.uid("Inbox"), "amount": 250}), `navigation "Side" to 250 of 1000 px`)
	assert.Contains(t, c.fails("scroll", args{"direction": "right"}), "nothing on the page scrolls sideways")

	c.visit("succeeded", site.URL+"/framed")
	assert.Contains(t, c.act("succeeded", "scroll", args{"amount": 70}), " to 70 of 2000 px")
}
