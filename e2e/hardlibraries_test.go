package e2e

import "testing"

func TestHardLibraries(t *testing.T) {
	driveHardPages(t, []hardPage{
		{name: "antd pickers", html: antdPage + `<script>got = {}; show(h(antd.DatePicker, {placeholder: 'Day', onChange: (_, v) => got.day = v}),
			h(antd.Select, {mode: 'tags', 'aria-label': 'Tags', style: {width: 200}, onChange: v => got.tags = v}),
			h(antd.InputNumber, {'aria-label': 'Count', onChange: v => got.count = v}), h(antd.Rate, {onChange: v => got.stars = v}))</script>`, steps: pageSteps{
			filling(`"Day"`, "2030-05-17"), pressing("Enter").so(`got.day == '2030-05-17'`), filling(`"Tags"`, "red"), pressing("Enter").so(`got.tags == 'red'`),
			filling(`"Count"`, "12").so(`got.count == 12`), clicking(`radio "star`).so(`got.stars == 1`),
		}},
		{name: "antd confirmation and cascader", html: antdPage + `<script>got = {}; show(h(antd.Popconfirm, {title: 'Sure?', onConfirm: () => { got.sure = true; antd.message.success('Deleted') }}, h(antd.Button, null, 'Delete')),
			h(antd.Cascader, {'aria-label': 'Place', onChange: v => got.place = v, options: [{value: 'fr', label: 'France', children: [{value: 'p', label: 'Paris'}]}]}),
			h(antd.Segmented, {options: ['Day', 'Week'], onChange: v => got.span = v}))</script>`, steps: pageSteps{
			clicking(`"Delete"`), clicking(`"OK"`).saying("Deleted").so(`got.sure`), clicking(`combobox`), clicking(`France`), clicking(`Paris`).so(`got.place == 'fr,p'`), clicking(`"Week"`).so(`got.span == 'Week'`),
		}},
		{name: "MUI select, autocomplete and slider", html: muiPage + `<script>got = {}; show(() => h('div', null,
			h(M.TextField, {select: true, label: 'Size', defaultValue: 's', onChange: e => got.size = e.target.value}, h(M.MenuItem, {value: 's'}, 'Small'), h(M.MenuItem, {value: 'l'}, 'Large')),
			h(M.Autocomplete, {options: ['Oslo', 'Rome'], onChange: (_, v) => got.city = v, renderInput: p => h(M.TextField, {...p, label: 'City'})}),
			h(M.Slider, {'aria-label': 'Volume', onChange: (_, v) => got.volume = v}), h(M.Rating, {onChange: (_, v) => got.stars = v})))</script>`, steps: pageSteps{
			clicking(`combobox "Size`), clicking(`option "Large"`).so(`got.size == 'l'`), filling(`combobox "City"`, "Ro"), clicking(`option "Rome"`).so(`got.city == 'Rome'`),
			filling(`"Volume"`, "40").so(`got.volume == 40`), clicking(`radio "4 Stars"`).so(`got.stars == 4`),
		}},
		{name: "jQuery UI widgets", html: jQueryUIPage + `<input id="day" aria-label="Day"><label for="speed">Speed</label><select id="speed"><option>Slow<option>Fast</select><input id="city" aria-label="City">
			<script>$(day).datepicker({defaultDate: '05/01/2030'}); $(speed).selectmenu(); $(city).autocomplete({source: ['Oslo', 'Rome']})</script>`, steps: pageSteps{
			clicking(`"Day"`), clicking(`link "17"`).so(`day.value == '05/17/2030'`), clicking(`combobox`), clicking(`option "Fast"`).so(`speed.value == 'Fast'`),
			filling(`"City"`, "Ro"), clicking(`"Rome"`).so(`city.value == 'Rome'`),
		}},
		{name: "SortableJS board", html: `<style>ul {float: left; width: 150px; min-height: 99px}</style><ul id="todo"><li>Wash<li>Cook</ul><ul id="done" aria-label="Done"></ul>
			<script src="/npm/sortablejs/Sortable.min.js"></script><script>for (const list of [todo, done]) new Sortable(list, {group: 'all', animation: 150})</script>`, steps: pageSteps{
			dragging(`Cook`, `"Done"`).so(`done.textContent == 'Cook'`),
		}},
		{name: "ag-grid editing and sorting", html: `<div id="box" style="height: 300px"></div><script src="/npm/ag-grid-community/dist/ag-grid-community.min.js"></script><script>
			rows = [{name: 'Birch'}, {name: 'Ash'}]; agGrid.createGrid(box, {rowData: rows, columnDefs: [{field: 'name', editable: true}]})</script>`, steps: pageSteps{
			calling("wait_for", args{"text": []string{"Birch"}}), clicking(`columnheader`), callingOn("click", `gridcell "Birch"`, args{"dblClick": true}), filling(`textbox`, "Cedar"), pressing("Enter").so(`rows[0].name == 'Cedar'`),
		}},
	})
}

func TestHardLists(t *testing.T) {
	driveHardPages(t, []hardPage{
		{name: "keyed by index", html: reactPage + `<script>show(() => { const [all, set] = React.useState(['Ash', 'Birch', 'Cedar']); window.left = all;
			return all.map((name, i) => h('div', {key: i}, name, h('button', {onClick: () => set(all.filter(n => n != name))}, 'Remove'))) })</script>`, steps: pageSteps{
			clicking(`"Remove"`).byOldUID(), clicking(`"Remove"`).byOldUID().gives("error").so(`left == 'Birch,Cedar'`),
		}},
		{name: "rows of fields keyed by index", html: reactPage + `<script>show(() => { const [all, set] = React.useState(['Ash', 'Birch', 'Cedar']); window.left = all;
			return [h('button', {onClick: () => set(all.slice(1))}, 'Shift'), all.map((name, i) => h('div', {key: i}, h('input', {'aria-label': 'Name', value: name, onChange: e => set(all.with(i, e.target.value))})))] })</script>`, steps: pageSteps{
			clicking(`"Shift"`), filling(`value="Birch"`, "Beech").byOldUID().so(`left == 'Beech,Cedar'`),
			filling(`value="Ash"`, "Elm").byOldUID().gives("error"), filling(`value="Birch"`, "Cedar").byOldUID(), filling(`value="Birch"`, "Fir").byOldUID().so(`left == 'Fir,Cedar'`),
		}},
		{name: "virtualised", html: reactPage + `<script>show(() => { const [top, set] = React.useState(0);
			return h('div', {style: {height: 90, overflow: 'auto'}, onScroll: e => set(Math.floor(e.target.scrollTop / 30))}, h('div', {style: {height: 3000, position: 'relative'}},
				[0, 1, 2, 3].map(i => h('div', {key: i, style: {position: 'absolute', top: (top + i) * 30}}, 'Order ' + (top + i), h('button', {onClick: () => window.opened = top + i}, 'Open'))))) })</script>`, steps: pageSteps{
			scrolling(`"Open"`, "down"), clicking(`"Open"`).byOldUID().gives("error").so(`!window.opened`),
		}},
		{name: "virtualised, with a row beyond the edge", html: reactPage + `<script>show(() => { const [top, set] = React.useState(0);
			return h('div', {style: {height: 90, overflow: 'auto'}, onScroll: e => ReactDOM.flushSync(() => set(Math.floor(e.target.scrollTop / 30)))}, h('div', {style: {height: 3000, position: 'relative'}},
				[0, 1, 2, 3, 4, 5].map(i => h('div', {key: i, style: {position: 'absolute', top: (top + i) * 30}}, h('button', {onClick: () => document.title = top + i}, 'Order ' + (top + i)))))) })</script>`, steps: pageSteps{
			clicking(`"Order 5"`).so(`document.title == 5`),
		}},
		{name: "paging table", html: reactPage + `<script>show(() => { const [page, set] = React.useState(0);
			return [h('table', null, h('tbody', null, [1, 2].map(i => h('tr', {key: i}, h('td', null, 'Invoice ' + (page * 2 + i)), h('td', null, h('button', {onClick: () => window.paid = true}, 'Pay')))))), h('button', {onClick: () => set(page + 1)}, 'Next')] })</script>`, steps: pageSteps{
			clicking(`"Next"`).byOldUID(), clicking(`"Pay"`).byOldUID().gives("error").so(`!window.paid`), clicking(`"Next"`).byOldUID(),
		}},
		{name: "rows whose status changes", html: `<table id="jobs"></table><button onclick="draw('running', 'queued')">Refresh</button><script>
			(draw = (...states) => jobs.innerHTML = ['build', 'deploy'].map((job, i) => '<tr><td>' + states[i] + '<td>' + job + '<td><button onclick="this.after(window.stopped = \'' + job + '\')">Stop</button>').join(''))('queued', 'waiting')</script>`, steps: pageSteps{
			clicking(`"Refresh"`), clicking(`"Stop"`).byOldUID().so(`stopped == 'build'`),
		}},
	})
}
