package e2e

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// listPage draws items with a template. `redraw` replaces every node, and `rewrite` changes the text of the nodes that are there.
const listPage = `<h1>Trees</h1><div id="list"></div><p id="done"></p><script>
	const shapes = {
		named: item => '<button>Remove ' + item + '</button>',
		cards: item => '<div><b>' + item + '</b><div><button>Edit</button><button>Remove</button></div></div>',
		rows: item => '<table><tr><td>' + item + '<td><button>Remove</button></table>',
		clickable: item => '<div style="cursor: pointer"><p>Remove</p><p>' + item + '</p><button>Other</button></div>',
		links: item => '<p>' + item + ' <a href="#remove/' + item.split(' ')[0] + '">Remove</a></p>',
	};
	const draw = items => items.map(shapes[location.search.slice(1)]).join('');
	redraw = items => void (list.innerHTML = draw(window.items = items));
	function rewrite(items, old = list, fresh = Object.assign(document.createElement('div'), {innerHTML: draw(window.items = items)})) {
		if (old.href) old.href = fresh.getAttribute('href');
		if (old.nodeType === 3) old.data = fresh.data;
		while (old.childNodes.length > fresh.childNodes.length) old.lastChild.remove();
		[...fresh.childNodes].forEach((child, i) => old.childNodes[i] ? rewrite(items, old.childNodes[i], child) : old.append(child.cloneNode(true)));
	}
	list.onclick = event => { event.preventDefault(); done.textContent = items[[...list.children].findIndex(row => row.contains(event.target))] };
	redraw(['Ash', 'Birch', 'Cedar']);
</script>`

func TestARefStaysWithItsRecord(t *testing.T) {
	t.Parallel()
	c, site := connect(t), serve(t, routes{"/": listPage})
	c.open(site.URL + "/?named")
	for _, shape := range []string{"named", "cards", "rows", "clickable", "links"} {
		for _, how := range []string{"redraw", "rewrite"} {
			c.row(shape+" "+how, func(t *testing.T, c *client) {
				c.visit("succeeded", site.URL+"/?"+shape)
				refs := regexp.MustCompile(`uid=(e\d+) (?:\w+ "Remove|generic clickable)`).FindAllStringSubmatch(c.snapshot(), -1)
				require.Len(t, refs, 3)
				birch := args{"uid": refs[1][1]}
				for _, items := range []string{`['Alder', 'Ash', 'Birch', 'Cedar']`, `['Birch', 'Cedar']`, `['Cedar', 'Birch']`, `['Birch']`, `['Ash', 'Birch', 'Cedar']`} {
					c.eval(how + `(` + items + `), done.textContent = ''`)
					c.ok("click", birch)
					c.holds("done.textContent", "Birch")
				}
				if shape != "named" {
					c.eval(how + `(['Elm', 'Ash (2 new)', 'Birch (1 new)']), done.textContent = ''`)
					c.ok("click", birch)
					c.holds("done.textContent", "Birch (1 new)")
				}
				c.eval(how + `(['Oak', 'Pine', 'Yew']), done.textContent = ''`)
				failure := c.fails("click", birch)
				assert.Contains(t, failure, "has been removed from the page")
				if shape != "named" {
					assert.Regexp(t, `e\d+ in ".*Pine`, failure)
				}
				c.holds("done.textContent", "")
				assert.NotContains(t, c.snapshot(), "uid="+refs[1][1]+" ")
			})
		}
	}
}

func TestAToggleOrACounterKeepsItsRef(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<button onclick="textContent = textContent === 'Play' ? 'Pause' : 'Play'">Play</button><button>Stop</button><div id="app"></div><script>
		let likes = 9, pinned = {};
		const row = name => '<li>' + name + ' <button onclick="pinned.' + name + ' ^= 1; draw()">' + (pinned[name] ? 'Unpin' : 'Pin') + '</button>';
		draw = () => app.innerHTML = '<button onclick="likes++; draw()">Like (' + likes + ')</button><input aria-label="First" oninput="first = value" onchange="draw()">' +
			'<input aria-label="Last" oninput="last = value"><ul>' + ['Ash', 'Birch', 'Cedar'].map(row).join('') + '</ul>';
		draw()</script>`)
	play, like, pin, first, last := c.uid("Play"), c.uid("Like"), c.uid(`"Pin"`), c.uid("First"), c.uid("Last")
	for _, uid := range []string{play, play, play, like, like, pin, pin, pin} {
		c.act("succeeded", "click", args{"uid": uid})
	}
	c.holds("[document.querySelector('button').textContent, likes, pinned]", []any{"Pause", 11, args{"Ash": 1}})
	c.ok("fill_form", args{"elements": []args{{"uid": first, "value": "Ada"}, {"uid": last, "value": "Byron"}}})
	c.holds("[first, last]", []string{"Ada", "Byron"})
}

func TestARefDoesNotPassToAnotherView(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<div id="app"></div><script>show = (title, question) => void (app.innerHTML = '<h2>' + title + '</h2><button>Delete</button>' +
		'<div role="dialog">' + question + '<button>Confirm</button></div>'); show('Order 1001', 'Delete Ash?')</script>`)
	remove, confirm := c.uid(`button "Delete"`), c.uid("Confirm")
	c.eval(`show('Order 1002', 'Delete Birch?')`)
	assert.Contains(t, c.fails("click", args{"uid": remove}), `Now button "Delete" is e`)
	assert.Contains(t, c.fails("click", args{"uid": confirm}), `in "Delete Birch? Confirm"`)
}

func TestAFormIsNotSentWithoutWhatARedrawHasLost(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<div id="app"></div><p id="sent"></p><script>draw = () => void (app.innerHTML = '<input id="field" aria-label="Name" value="Old"><button onclick="sent.append(field.value); draw()">Save</button>');
		draw()</script>`)
	c.fill("succeeded", "Name", "New")
	c.ok("evaluate_script", args{"function": "() => draw()", "waitForStableDom": false})
	assert.Contains(t, c.fails("click", args{"uid": "Save"}), `redrawn textbox "Name" without what was filled in`)
	c.fill("succeeded", "Name", "New")
	assert.Contains(t, c.ok("click", args{"uid": "Save"}), `textbox "Name" value="Old"`)
	c.click("succeeded", "Save")
	c.holds("sent.textContent", "NewOld")
}
