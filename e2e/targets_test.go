package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const targetsPage = `<style>.card {display: flex} .trash {display: inline-block; width: 16px; height: 16px; cursor: pointer; background: red}</style>
	<script>onclick = event => hit.textContent = event.target.closest('[id]').id</script>
	<nav><a id="inbox" href="#">Inbox <b>3</b></a> <a id="side" href="#">Birch</a></nav>
	<main><h1>Save</h1><button id="save">Save</button> <button id="all">Delete all trees</button> <button id="unseen" hidden>Save</button> <i id="bin" class="trash"></i>
	<div class="card"><b>Ash</b><div><button id="ash">Remove</button></div></div>
	<div class="card"><b>Birch</b><div><button id="birch">Remove</button></div></div>
	<div class="card"><b>Cedar</b><div>Protected</div></div>
	<table><tr><th id="column"><button>Count</button><tr><td>Order 1<td><button id="one">Ship</button><tr><td>Order 12<td><button id="twelve">Ship</button><tr><td>Order 2<td>Sent</table>
	<h2>Billing</h2><p><button id="billing">Edit</button></p><h2>Delivery</h2><p><button id="delivery">Edit</button></p>
	<input id="count" aria-label="Count"> <input id="day" aria-label="Born" placeholder="DD/MM"><div role="dialog" aria-label="Question"><button id="inner">Edit</button></div>
	<iframe srcdoc="<button class=framed onclick=&quot;parent.hit.textContent = 'framed'&quot;>Inside</button>"></iframe></main><p id="hit"></p>`

func TestTargetsNeedNoSnapshot(t *testing.T) {
	t.Parallel()
	c := onPage(t, targetsPage)
	for _, row := range [][3]string{
		{`Save`, "", "save"}, {`"save"`, "", "save"}, {`button "Save"`, "", "save"}, {`link "Inbox"`, "", "inbox"}, {`all trees`, "", "all"},
		{`css=button#all`, "", "all"}, {`css=.framed`, "", "framed"}, {`css=.card button #2`, "", "birch"}, {`hint="#bin"`, "", "bin"}, {`placeholder="DD/MM"`, "", "day"},
		{`"Remove" #1`, "", "ash"}, {`Remove`, "Birch", "birch"}, {`button`, "Ash", "ash"}, {`Ship`, "Order 1", "one"}, {`Ship`, "Order 12", "twelve"},
		{`Edit`, "Billing", "billing"}, {`Edit`, "dialog", "inner"}, {`Edit`, `dialog "Question"`, "inner"}, {`Birch`, "navigation", "side"}, {`Inside`, "iframe", "framed"},
		{`button Save`, "", "save"}, {`Remove #2`, "", "birch"},
	} {
		c.row(row[0]+" "+row[1], func(_ *testing.T, c *client) {
			c.eval(`hit.textContent = ''`)
			c.ok("click", args{"uid": row[0], "within": row[1]})
			c.holds("hit.textContent", row[2])
		})
	}
	c.act("succeeded", "fill", args{"uid": "Count", "value": "7"})
	c.holds("count.value", "7")
	assert.NotContains(t, c.ok("take_snapshot", args{"uid": "main"}), "Inbox")
	assert.Regexp(t, `(?s)^[^A]*"Ash".*"Remove"$`, c.ok("take_snapshot", args{"within": "Ash"}))

	c.eval(`setTimeout(() => document.body.insertAdjacentHTML('afterbegin', '<button id=late>Late</button>'), 700)`)
	c.ok("click", args{"uid": "Late"})
	c.holds("hit.textContent", "late")
}

func TestATargetIsNeverAGuess(t *testing.T) {
	t.Parallel()
	c := onPage(t, targetsPage)
	for _, row := range [][3]string{
		{`Remove`, "", `2 elements are "Remove": e\d+ button "Remove" in "Ash Remove", e\d+ button "Remove" in "Birch Remove"`},
		{`Remove`, "Cedar", `no "Remove" in "Cedar"`}, {`Ship`, "Order 2", `no "Ship" in "Order 2"`}, {`Save`, "dialog", `no "Save" in dialog`},
		{`button "Delete"`, "", `no button "Delete". It has e\d+ button "Delete all trees"`}, {`css=#unseen`, "", `no css=#unseen`},
		{`button "Save`, "", "is not a role and a name"}, {`css=a[href`, "", "not a complete CSS selector"}, {`css=a:nope`, "", "not a valid CSS selector"}, {`Save`, `"Ash`, "within has an unclosed"},
	} {
		assert.Regexp(t, row[2], c.fails("click", args{"uid": row[0], "within": row[1]}))
	}
	assert.Contains(t, c.fails("fill_form", args{"elements": []args{{"uid": "Count", "value": "1"}, {"uid": "css=a:nope", "value": "2"}}}), "not a valid CSS selector")
	c.holds("[hit.textContent, count.value]", []string{"", ""})
}

func TestNarrowSnapshotsKeepEachControlsSubject(t *testing.T) {
	t.Parallel()
	card := func(name, action string) string {
		return `<div class="card"><div><b>` + name + `</b><p>Made by ` + name + ` Ltd</p><p>Since May</p></div><div><button>` + action + `</button></div></div>`
	}
	c := onPage(t, `<nav><ul><li><a href="#">Prices</a><li><a href="#">Help</a></ul></nav>`+card("Mail", "Connect")+card("Chat", "Disconnect")+card("Notes", "Connect")+
		`<h2>Prices</h2><p>For a month.</p><table><tr><td>Basic<td>5</table><h2>Terms</h2><div style="height: 3000px"></div><button>Far</button>`)
	assert.Regexp(t, `"Chat"\n.*button "Disconnect"`, c.ok("take_snapshot", args{"interactive": true}))
	assert.Regexp(t, `(?s)"Chat".*Since May.*button "Disconnect"$`, c.ok("take_snapshot", args{"query": "Chat"}))
	assert.Regexp(t, `(?s)link "Prices"\n[^\n]*heading "Prices".*"Basic \| 5"$`, c.ok("take_snapshot", args{"query": "Prices"}))

	assert.NotContains(t, c.ok("take_snapshot", args{"viewport": true}), "Far")
	c.ok("scroll", args{"direction": "bottom"})
	assert.Regexp(t, `RootWebArea.*\n.*button "Far"$`, c.ok("take_snapshot", args{"viewport": true}))
}

func TestADialogWithoutARoleComesFirst(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<button onclick="list.innerHTML = '<p><button>One of many lines</button></p>'.repeat(200); ask.hidden = false">Delete</button><div id="list"></div>
		<div id="ask" hidden style="position: fixed; inset: 0; background: #0008"><div style="margin: 100px; background: white">Sure?
		<button onclick="this.append('d')">Delete</button></div></div>`)
	assert.Contains(t, changesIn(t, c.ok("click", args{"uid": "Delete"})), `"Sure?"`)
	assert.NotContains(t, c.ok("take_snapshot", args{"uid": "dialog"}), "many lines")
	c.ok("click", args{"uid": "Delete"})
	c.ok("click", args{"uid": "button", "within": "dialog"})
	c.holds("ask.querySelector('button').textContent", "Deletedd")
}

// redrawingApp draws all of itself again at each change, and marks states with classes alone.
const redrawingApp = `<style>.item, .row, .toggle {cursor: pointer} .toggle {width: 30px; height: 16px; background: gray} .toast {position: fixed; bottom: 0}</style>
	<div id="app"></div><div id="toasts"></div><script>
	const state = {view: 'Trees', row: '', on: false, toast: '', redrawsOnFocus: true};
	const marked = (is, word) => is ? ' ' + word : '';
	function draw() {
		location.hash = state.view;
		app.innerHTML = '<b>Trees</b><nav>' + ['Trees', 'Tools'].map(view => '<div class="item' + marked(state.view === view, 'item--active') + '" data-view=' + view + '><div>' + view[2] + '</div><div>' + view + '</div></div>').join('') +
			'<button data-view="Help">Help</button></nav><h1>' + state.view + '</h1>' +
			['Ash', 'Birch'].map(row => '<div class="row not-active' + marked(state.row === row, 'is-selected') + '" data-row=' + row + '>' + row + '</div>').join('') +
			'<p>Watering</p><div id="watering" class="toggle' + marked(state.on, 'active') + '"></div><div class="toggle small"></div><input aria-label="Note"><button id="save">Save</button>';
		toasts.innerHTML = state.toast && '<div class="toast">' + state.toast + '</div>';
	}
	onclick = ({target}) => {
		if (target.matches('input')) return;
		Object.assign(state, target.closest('[data-view], [data-row]')?.dataset, target.id === 'watering' && {on: !state.on}, target.id === 'save' && {toast: 'All saved'});
		draw();
	};
	addEventListener('focusin', ({target}) => { if (target.matches('input') && state.redrawsOnFocus) { state.redrawsOnFocus = false; draw(); } });
	draw();
	</script>`

func TestAnApplicationThatRedrawsItselfAndHasNoRoles(t *testing.T) {
	t.Parallel()
	c, url := connect(t), serve(t, routes{"/": redrawingApp}).URL
	assert.Contains(t, c.fails("run_steps", args{"steps": []string{"open " + url, "click Shrubs"}}), `heading "Trees"`, "a failed step still shows the new page")
	assert.Contains(t, c.ok("take_snapshot", args{"uid": "main"}), "Watering")
	assert.Equal(t, 1, strings.Count(c.snapshot(), "class="))

	assert.Contains(t, c.ok("click", args{"uid": "Birch"}), `"Birch" class="selected"`)
	assert.Contains(t, c.act("succeeded", "click", args{"uid": "hint=watering"}), `class="active" clickable hint="#watering"`)
	c.ok("click", args{"uid": "hint=.small"})
	for _, value := range []bool{true, false, false} {
		c.ok("fill", args{"uid": "hint=watering", "value": fmt.Sprint(value)})
		c.holds("state.on", value)
	}
	c.act("succeeded", "fill", args{"uid": "Note", "value": "dry"})

	help := c.uid(`button "Help"`)
	assert.Contains(t, c.ok("click", args{"uid": "Save"}), "announced")
	assert.NotContains(t, c.ok("click", args{"uid": "Tools"}), "announced")
	c.ok("click", args{"uid": "Trees"})
	c.holds("state.view", "Trees")
	c.act("succeeded", "click", args{"uid": help})
}

func TestWhatThePageHasPutBackOrOpenedIsNotHidden(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<style>.tab {cursor: pointer}</style><h1>Settings</h1><div id="app"></div><button onclick="ask.showModal()">Rename</button><p>ann@example.org</p>
		<div class="dropdown"><div class="tab" onclick="weights.hidden = false">Semi Bold</div><div id="weights" hidden onclick="hidden = true"><p class="tab">Semi Bold<p class="tab">Bold</div></div>
		<dialog id="ask">New name?</dialog><script>
		function draw() {
			app.innerHTML = '<div>' + ['Mine', 'Team'].map(name => '<div class="tab' + (location.hash === '#' + name ? ' active' : '') + '">' + name + '</div>').join('') + '</div><label><input type="checkbox">Stubborn</label>';
		}
		app.onclick = ({target}) => { if (target.matches('.tab')) location.hash = target.textContent; draw() };
		location.hash = 'Mine'; draw()</script>`)
	mine := c.uid(`"Mine"`)
	assert.Regexp(t, `## Changes\n\+ (uid=e\d+ )?checkbox "Stubborn"`, c.act("uncertain", "click", args{"uid": `checkbox "Stubborn"`}))
	assert.Contains(t, c.act("uncertain", "fill", args{"uid": "Semi Bold", "value": "Bold"}), `holds "Semi Bold"`)
	c.ok("click", args{"uid": "Team"})
	c.act("succeeded", "click", args{"uid": mine})
	assert.Contains(t, c.ok("take_snapshot", args{"uid": "@example.org"}), "ann@example.org")
	assert.Contains(t, c.ok("run_steps", args{"steps": []string{"click Rename", "snap --find Duplicate"}}), "New name?")
}
