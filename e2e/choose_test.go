package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFillChoosesInALibrarysSelects(t *testing.T) {
	t.Parallel()
	c := onApp(t, "@mui/material", antdPage+`<script src="/npm/@mui/material/umd/material-ui.production.min.js"></script><script>
		chosen = {};
		const names = Array.from({length: 60}, (_, i) => 'Tea ' + i), options = names.map(value => ({value})), M = MaterialUI;
		const ant = (name, more, kind = antd.Select) => h(kind, {'aria-label': name, options, style: {width: 200}, onChange: value => chosen[name] = value, ...more});
		const mui = (name, more) => h(M.Select, {inputProps: {'aria-label': name}, onChange: e => chosen[name] = e.target.value, ...more}, names.map(n => h(M.MenuItem, {key: n, value: n}, n)));
		show(ant('Plain'), ant('Searched', {showSearch: true}), ant('Several', {mode: 'multiple'}), ant('Free', {}, antd.AutoComplete), mui('Menu', {defaultValue: 'Tea 0'}), mui('Menus', {multiple: true, defaultValue: ['Tea 0']}),
			h(M.Autocomplete, {options: names, onChange: (_, value) => chosen.Completed = value, renderInput: given => h(M.TextField, {...given, label: 'Completed'})}))</script>`)
	for _, row := range [][2]string{{"Plain", "Tea 41"}, {"Plain", "Tea 1"}, {"Searched", "tea 4"}, {"Several", `["Tea 5", "Tea 50"]`}, {"Menu", "Tea 55"}, {"Menus", "Tea 2"}, {"Completed", "Tea 3"}} {
		assert.Contains(t, c.act("succeeded", "fill", args{"uid": row[0], "value": row[1]}), `chose "Tea `)
	}
	assert.NotContains(t, c.act("succeeded", "fill", args{"uid": "Free", "value": "Coffee"}), "chose")
	c.press("succeeded", "Tab")
	assert.Regexp(t, `no option "Coffee". It has: "Tea 0"`, c.fails("fill", args{"uid": "Menu", "value": "Coffee"}))
	assert.Contains(t, c.fails("fill", args{"uid": "Searched", "value": "Coffee"}), "no option")
	c.act("succeeded", "run_steps", args{"steps": []string{"fill Several 'Tea 7'", "click option 'Tea 7'"}})
	c.holds("chosen", args{
		"Plain": "Tea 1", "Searched": "Tea 4", "Several": []string{"Tea 5", "Tea 50", "Tea 7"}, "Free": "Coffee", "Menu": "Tea 55", "Menus": []string{"Tea 0", "Tea 2"}, "Completed": "Tea 3",
	})
}

func TestFillChoosesInADropdownWithoutRoles(t *testing.T) {
	t.Parallel()
	dropdown := func(id, onChoice string) string {
		return `<section><b>The ` + id + `</b><div class="dropdown" id="` + id + `"><div class="trigger" onclick="parentNode.classList.toggle('open')">Pick a ` + id + `</div>
			<div class="menu" onclick="parentNode.classList.remove('open'); ` + onChoice + `"><div>Low</div><div>High</div><div>Highest</div></div></div></section>`
	}
	c := onPage(t, `<style>.dropdown div {cursor: pointer} .dropdown:not(.open) .menu {display: none}</style><p>High</p><button onclick="this.remove()">Delete</button>`+
		dropdown("level", "previousElementSibling.textContent = event.target.textContent")+dropdown("dud", ""))
	assert.Contains(t, c.act("succeeded", "fill", args{"uid": "The level", "value": "High"}), `chose "High"`)
	c.holds("level.firstChild.textContent", "High")
	assert.Contains(t, c.act("uncertain", "fill", args{"uid": "Pick a dud", "value": "Low"}), `now holds "Pick a dud"`)
	assert.Contains(t, c.fails("fill", args{"uid": "Delete", "value": "x"}), "not a field")
}
