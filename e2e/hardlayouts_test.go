package e2e

import (
	"strings"
	"testing"
)

const markDone = ` onclick="this.textContent = 'Done'"`

func TestHardLayouts(t *testing.T) {
	driveHardPages(t, []hardPage{
		{name: "carousel that moves a track", html: `<div id="view" style="width: 300px; overflow: hidden"><div id="track" style="display: flex; transition: transform .2s">
			<p style="flex: 0 0 300px">One<p style="flex: 0 0 300px">Two <button` + markDone + `>Buy</button></div></div><button onclick="track.style.transform = 'translateX(-300px)'">Next</button>`, steps: pageSteps{
			clicking(`"Next"`), clicking(`"Buy"`).so(`view.scrollLeft == 0`),
		}},
		{name: "carousel that moves by a class", html: `<style>.second {translate: -300px}</style><div style="width: 300px; overflow: clip"><div id="track" style="display: flex">
			<p style="flex: 0 0 300px">One<p style="flex: 0 0 300px">Two</div></div><button onclick="track.className = 'second'">Next</button>`, steps: pageSteps{clicking(`"Next"`)}},
		{name: "carousel that snaps", html: `<div id="view" style="display: flex; width: 300px; overflow: auto; scroll-snap-type: x mandatory; scroll-behavior: smooth">
			<style>p {flex: 0 0 300px; scroll-snap-align: start}</style><p>One<p>Two<p>Three</div><button onclick="view.scrollBy(300, 0)">Next</button>`, steps: pageSteps{
			clicking(`"Next"`).so(`view.scrollLeft == 300`), scrolling(`One`, "right").so(`view.scrollLeft == 600`),
		}},
		{name: "accordion that grows by a class", html: `<style>#panel {max-height: 0; overflow: hidden; transition: max-height .2s} #panel.open {max-height: 99px}</style>
			<button onclick="panel.classList.toggle('open')">Shipping</button><div id="panel">Three days <button` + markDone + `>Track</button></div>`, steps: pageSteps{
			seeing().without("Three days"), clicking(`"Shipping"`), clicking(`"Track"`), clicking(`"Shipping"`), seeing().without("Three days"),
		}},
		{name: "drawer that slides in by a class", html: `<style>nav {position: fixed; inset: 0 0 0 auto; width: 200px; transform: translateX(100%); transition: transform .2s} .open nav {transform: none}</style>
			<button onclick="document.body.classList.toggle('open')">Menu</button><nav><button` + markDone + `>Account</button></nav>`, steps: pageSteps{
			clicking(`"Account"`).gives("error").saying("outside the viewport"), clicking(`"Menu"`), clicking(`"Account"`),
		}},
		{name: "distant drawer, and a card that lifts", html: `<style>nav {position: fixed; left: -200px; width: 200px; top: 99px; transition: left .2s} nav.open {left: 0} .lifted {translate: 0 -4px}</style>
			<div onmouseenter="className = 'lifted'">Card <button>Dead</button></div><button onclick="drawer.className = 'open'">Menu</button>` + strings.Repeat("<br>", 50) + `<nav id="drawer">Account</nav>`, steps: pageSteps{
			clicking(`"Dead"`).gives("uncertain"), clicking(`"Menu"`),
		}},
		{name: "clamped text", html: `<style>.short {display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 1; overflow: hidden}</style>
			<p id="story" class="short" style="width: 80px">A long story that takes up many lines</p><button onclick="story.className = ''">More</button>`, steps: pageSteps{seeing("many lines"), clicking(`"More"`)}},
		{name: "exclusive details", html: `<details name="faq" open><summary>Cost</summary>Ten euros</details><details name="faq"><summary>Time</summary>Two days</details>`, steps: pageSteps{
			clicking(`"Time"`), seeing("Two days").without("Ten euros"),
		}},
		{name: "nested scrollers", html: `<div style="height: 1500px"></div><div id="outer" style="height: 200px; overflow: auto"><div style="height: 900px"></div>
			<div id="inner" style="height: 100px; overflow: auto"><div style="height: 900px"></div><button` + markDone + `>Deep</button></div></div>`, steps: pageSteps{
			clicking(`"Deep"`), scrolling(`"Done"`, "top").so(`inner.scrollTop == 0 && outer.scrollTop > 0`),
		}},
		{name: "chat that scrolls from its end", html: `<div id="chat" style="height: 100px; overflow: auto; display: flex; flex-direction: column-reverse"><button>Newest</button><div style="flex: 0 0 900px"></div></div>`, steps: pageSteps{
			scrolling(`"Newest"`, "top").saying("to 0 of").so(`chat.scrollTop < -800`),
		}},
		{name: "right to left", html: `<html dir="rtl"><div id="view" style="width: 200px; overflow: auto"><div style="width: 1000px; display: flex; justify-content: space-between"><button>ראשון</button><button` + markDone + `>אחרון</button></div></div>`, steps: pageSteps{
			scrolling(`ראשון`, "left").saying("to 630 of 800").so(`view.scrollLeft == -170`), clicking(`אחרון`),
		}},
		{name: "vertical text", html: `<html style="writing-mode: vertical-rl"><p style="width: 4000px">縦書き</p><button` + markDone + `>次へ</button>`, steps: pageSteps{clicking(`次へ`)}},
		{name: "zoom", html: `<body style="zoom: 1.7"><div style="zoom: .6; margin: 900px 200px"><button` + markDone + `>Go</button></div>`, steps: pageSteps{clicking(`"Go"`)}},
		{name: "clipped shapes", html: `<button style="width: 200px; height: 200px; clip-path: polygon(0 0, 30% 0, 0 30%)"` + markDone + `>Corner</button>
			<svg width="400" height="400"><path role="button" aria-label="Route" d="M10 10 C 10 300, 100 390, 390 330" fill="none" stroke="red" stroke-width="3" onclick="this.remove()"/></svg>`, steps: pageSteps{
			clicking(`"Corner"`), clicking(`"Route"`),
		}},
		{name: "anchored popover", html: `<button popovertarget="menu" style="anchor-name: --a">Actions</button>
			<div id="menu" popover style="position-anchor: --a; position-area: bottom"><button` + markDone + `>Rename</button></div>`, steps: pageSteps{
			seeing().without("Rename"), clicking(`"Actions"`), seeing(`"Actions" expand`), clicking(`"Rename"`), pressing("Escape").so(`!menu.matches(':popover-open')`),
		}},
		{name: "cross-site frame in a dialog", routes: routes{"/pay": `<input aria-label="Card"><div style="height: 600px"></div><button onclick="parent.postMessage('paid', '*')">Pay</button>`},
			html: `<button onclick="box.showModal()">Check out</button><dialog id="box"><iframe src="{{other}}/pay"></iframe></dialog><script>onmessage = () => box.close()</script>`, steps: pageSteps{
				clicking(`"Check out"`), filling(`"Card"`, "4242"), clicking(`"Pay"`).so(`!box.open`),
			}},
		{name: "hover menu", html: `<style>li ul {display: none; position: absolute; left: 80px; top: 0} li {position: relative; width: 80px} li:hover > ul {display: block}</style>
			<ul><li><a href="#">Shop</a><ul><li><a href="#">Tea</a><ul><li><a href="#green">Green</a></ul></ul></ul>`, steps: pageSteps{
			hovering(`"Shop"`), hovering(`"Tea"`), clicking(`"Green"`).so(`location.hash == '#green'`),
		}},
		{name: "menu that a click's focus opens", html: `<style>#menu {display: none} div:focus-within #menu {display: block}</style><div><button>Account</button><p id="menu"><a href="#out">Leave</a></div>`, steps: pageSteps{
			clicking(`"Account"`), clicking(`"Leave"`),
		}},
		{name: "row actions that appear on hover", html: `<style>li button {visibility: hidden} li:hover button {visibility: visible}</style><ul><li><button style="visibility: visible">Ash</button> <button` + markDone + `>Archive</button></ul>`, steps: pageSteps{
			clicking(`"Ash"`).gives("uncertain"), clicking(`"Archive"`),
		}},
		{name: "card under a stretched link", html: `<style>a::after {content: ''; position: absolute; inset: 0}</style><div style="position: relative"><h2>Green tea</h2><a href="#tea">Details</a></div>`, steps: pageSteps{
			clicking(`heading`).gives("error").saying(`covered by link "Details"`), clicking(`"Details"`),
		}},
		{name: "cookie banner", html: `<div style="height: 2000px"></div><button` + markDone + `>Imprint</button>
			<div id="banner" style="position: fixed; inset: auto 0 0; height: 150px; background: grey">We use cookies <button onclick="banner.remove()">Refuse</button></div>`, steps: pageSteps{
			clicking(`"Imprint"`).gives("error").saying("covered by", "We use cookies"), clicking(`"Refuse"`), clicking(`"Imprint"`),
		}},
		{name: "splitter", html: `<div style="display: flex; height: 99px"><div id="side" style="width: 100px"></div><div id="bar" role="separator" aria-label="Resize" tabindex="0" style="width: 4px"></div><h2 style="flex: 1">Main</h2></div><script>
			bar.onpointerdown = e => { bar.setPointerCapture(e.pointerId); bar.onpointermove = e => side.style.width = e.clientX + 'px' }; bar.onpointerup = () => bar.onpointermove = null</script>`, steps: pageSteps{
			dragging(`"Resize"`, `"Main"`).so(`side.offsetWidth > 400`),
		}},
		{name: "progress that only a bar shows", html: `<div style="width: 200px"><div id="bar" style="width: 10%; height: 9px; background: red"></div></div><progress id="done" value="1" max="9"></progress>
			<button onclick="bar.style.width = '50%'">Bar</button><button onclick="done.value++">Native</button>`, steps: pageSteps{
			clicking(`"Bar"`).gives("uncertain").saying("width: 50%"), clicking(`"Native"`),
		}},
		{name: "canvas with fallback content", html: `<canvas id="chart"><p>Sales rose</p><button` + markDone + `>Zoom</button></canvas>`, steps: pageSteps{
			seeing("Canvas").without("Sales rose", "Zoom"),
		}},
		{name: "ruby and MathML", html: `<p><ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp>字<rt>ji</rt></ruby><p><math><mfrac><mn>1</mn><mn>2</mn></mfrac><mo>+</mo><msup><mn>3</mn><mn>4</mn></msup><mo>+</mo><msqrt><mn>5</mn></msqrt></math>`, steps: pageSteps{
			seeing("漢(kan)字(ji)", "(1)/(2)", "3^{4}", "√(5)"),
		}},
		{name: "order and columns", html: `<div style="display: flex"><button style="order: 2">Last</button><button` + markDone + `>First</button></div>
			<p style="columns: 2; width: 200px">Some words <a href="#far">and a link that runs on into the second column</a></p>`, steps: pageSteps{clicking(`"First"`), clicking(`link`)}},
		{name: "card that flips", html: `<style>#card {transform-style: preserve-3d; position: relative; height: 60px} #card > * {position: absolute; inset: 0; backface-visibility: hidden} .back, .flipped {transform: rotateY(180deg)}</style>
			<div id="card"><div>Question</div><div class="back">Answer</div></div><button onclick="card.className = 'flipped'">Flip</button>`, steps: pageSteps{clicking(`"Flip"`).gives("uncertain").saying(`has the class "flipped"`)}},
		{name: "section that is drawn only when near", html: `<style>section {content-visibility: auto; contain-intrinsic-size: 50px} p {height: 900px}</style>
			<div style="height: 3000px"></div><section><p>One</section><section><p>Two</section><section><p>Three</p><button` + markDone + `>End</button></section>`, steps: pageSteps{clicking(`"End"`)}},
		{name: "header that appears on scrolling", html: `<div id="bar" hidden style="position: fixed; inset: 0 0 auto; height: 50px; background: grey">Shop</div><div style="height: 3000px"></div>
			<button>Dead</button><div style="height: 3000px"></div><script>onscroll = () => bar.hidden = scrollY < 100</script>`, steps: pageSteps{clicking(`"Dead"`).gives("uncertain")}},
		{name: "tabs made of radios", html: `<style>p {display: none} #a:checked ~ .a, #b:checked ~ .b {display: block} input {display: none}</style>
			<input type="radio" name="t" id="a" checked><input type="radio" name="t" id="b"><label for="a">Specs</label><label for="b">Reviews</label><p class="a">Heavy<p class="b">Great`, steps: pageSteps{
			clicking(`"Reviews"`), seeing("Great").without("Heavy"), clicking(`"Reviews"`).gives("uncertain"),
		}},
		{name: "page that is locked behind a dialog", html: `<body style="overflow: hidden"><div style="height: 3000px"></div><div role="dialog" style="position: fixed; inset: 20% 40%">
			<div id="terms" style="height: 99px; overflow: auto" onscroll="agree.disabled = scrollTop < 800"><p style="height: 900px">Terms</div><button id="agree" disabled` + markDone + `>Agree</button></div>`, steps: pageSteps{
			clicking(`"Agree"`).gives("error").saying("disabled"), calling("scroll", args{"direction": "bottom"}), clicking(`"Agree"`),
		}},
		{name: "menu that opens on the press", html: `<button onmousedown="menu.hidden = false">Sort</button><div id="menu" hidden style="position: fixed; inset: 0" onclick="hidden = true">Newest</div>`, steps: pageSteps{
			clicking(`"Sort"`).so(`!menu.hidden`),
		}},
		{name: "marquee", html: `<style>@keyframes run {to {translate: 600px}}</style><div style="animation: run 9s linear infinite"><button` + markDone + `>News</button></div>`, steps: pageSteps{clicking(`"News"`)}},
	})
}
