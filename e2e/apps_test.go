package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// onApp opens a page that is built with libraries from npm, which it finds under /npm/.
func onApp(t *testing.T, library, page string) *client {
	t.Helper()
	c := connect(t)
	require.DirExists(t, "../node_modules/"+library, "run make test")
	c.open(serve(t, routes{"/": page, "/npm/": http.StripPrefix("/npm/", http.FileServer(http.Dir("../node_modules")))}).URL)
	return c
}

func TestOrderingInAReactForm(t *testing.T) {
	t.Parallel()
	c := onApp(t, "react-dom", `<div id="root"></div>
		<script src="/npm/react/umd/react.production.min.js"></script><script src="/npm/react-dom/umd/react-dom.production.min.js"></script><script>
		const h = React.createElement;
		function Order() {
			const [order, setOrder] = React.useState({Name: 'Old', Note: '', Day: '', Size: 's', Amount: '1', Gift: false, Card: ''});
			const [status, setStatus] = React.useState('');
			const field = (tag, name, {clean = value => value, ...props} = {}, ...children) => {
				const key = props.type === 'checkbox' ? 'checked' : 'value';
				return h('label', null, name, h(tag, {...props, [key]: order[name], onChange: e => setOrder({...order, [name]: clean(e.target[key])})}, ...children));
			};
			const send = async e => {
				e.preventDefault();
				await fetch('/');
				React.startTransition(() => setStatus('Thank you, ' + order.Name));
			};
			window.state = order;
			return h('form', {onSubmit: send},
				field('input', 'Name'), field('textarea', 'Note'), field('input', 'Day', {type: 'date'}), field('input', 'Amount', {type: 'range'}),
				field('select', 'Size', {}, h('option', {value: 's'}, 'Small'), h('option', {value: 'l'}, 'Large')),
				field('input', 'Gift', {type: 'checkbox'}), field('input', 'Card', {clean: value => value.slice(0, 4)}),
				h('button', null, 'Order'), h('p', {role: 'status'}, status));
		}
		ReactDOM.createRoot(root).render(h(Order));
		</script>`)
	for _, value := range []string{strings.Repeat("0123456789", 15), "replaced", ""} {
		for _, name := range []string{"Name", "Note"} {
			c.fill("succeeded", `textbox "`+name, value)
			c.holds("state."+name, value)
		}
	}
	assert.Contains(t, c.fill("uncertain", `textbox "Card"`, "123456"), `the field now holds "1234"`)

	var elements []args
	for line, value := range map[string]string{`textbox "Name"`: "Ann", `"Day"`: "2031-05-06", `slider "Amount"`: "7", `combobox "Size"`: "Large", `checkbox "Gift"`: "true"} {
		elements = append(elements, args{"uid": c.uid(line), "value": value})
	}
	c.act("succeeded", "fill_form", args{"elements": elements})
	c.click("succeeded", `button "Order"`)
	assert.Contains(t, c.snapshot(), "Thank you, Ann")
	c.holds("state", args{"Name": "Ann", "Note": "", "Day": "2031-05-06", "Size": "l", "Amount": "7", "Gift": true, "Card": "1234"})
}

func TestWritingInQuill(t *testing.T) {
	t.Parallel()
	c := onApp(t, "quill", `<link rel="stylesheet" href="/npm/quill/dist/quill.snow.css"><script src="/npm/quill/dist/quill.js"></script>
		<div id="editor"><p>An <b>old</b> draft</p></div><script>quill = new Quill('#editor', {theme: 'snow', placeholder: 'Write'})</script>`)
	c.fill("succeeded", "textbox", "")
	c.holds("quill.getText()", "\n")
	c.fill("succeeded", "textbox", "Dear Ann,\nthe tea is here.")
	c.press("succeeded", "Enter")
	c.click("succeeded", `button "bold"`)
	c.act("succeeded", "type_text", args{"text": "Bob"})
	c.holds("quill.getContents().ops", []args{{"insert": "Dear Ann,\nthe tea is here.\n"}, {"insert": "Bob", "attributes": args{"bold": true}}, {"insert": "\n"}})
	assert.Contains(t, c.snapshot(), "the tea is here.")
}

func TestCodingInCodeMirror(t *testing.T) {
	t.Parallel()
	imports := []string{`"crelt": "/npm/crelt/index.js"`, `"style-mod": "/npm/style-mod/src/style-mod.js"`, `"w3c-keyname": "/npm/w3c-keyname/index.js"`,
		`"@marijn/find-cluster-break": "/npm/@marijn/find-cluster-break/src/index.js"`}
	for _, name := range strings.Fields("@codemirror/view @codemirror/state @codemirror/commands @codemirror/language @codemirror/streamparser @lezer/common @lezer/highlight") {
		imports = append(imports, `"`+name+`": "/npm/`+name+`/dist/index.js"`)
	}
	c := onApp(t, "@codemirror/view", `<script type="importmap">{"imports": {`+strings.Join(imports, ",")+`}}</script><body><script type="module">
		import {EditorView, keymap, lineNumbers, placeholder} from '@codemirror/view';
		import {defaultKeymap, history, historyKeymap} from '@codemirror/commands';
		window.view = new EditorView({parent: document.body, doc: 'old line\n'.repeat(500), extensions: [
			lineNumbers(), history(), placeholder('Code'), keymap.of([...defaultKeymap, ...historyKeymap]), EditorView.theme({'&': {height: '200px'}}),
		]});
		</script>`)
	const model = "view.state.doc.toString()"
	// The editor draws only the lines in view, of the old text and of a long new one.
	for _, code := range []string{"function tea() {\n  return 1;\n}", strings.Repeat("new line\n", 300) + "end", "", "let a"} {
		c.fill("succeeded", "textbox", code)
		c.holds(model, code)
	}
	c.act("succeeded", "type_text", args{"text": " = 1;\nlet b"})
	c.press("succeeded", "Backspace")
	c.holds(model, "let a = 1;\nlet ")
}

func TestBookingADayInFlatpickr(t *testing.T) {
	t.Parallel()
	c := onApp(t, "flatpickr", `<link rel="stylesheet" href="/npm/flatpickr/dist/flatpickr.css"><script src="/npm/flatpickr/dist/flatpickr.js"></script>
		<label>Arrival <input id="day"></label><script>picker = flatpickr('#day', {defaultDate: '2031-01-10'})</script>`)
	assert.Contains(t, c.fails("fill", args{"uid": c.uid(`textbox "Arrival"`), "value": "2031-03-14"}), "is read-only")
	c.click("succeeded", `textbox "Arrival"`)
	c.click("succeeded", "flatpickr-next-month")
	assert.Contains(t, c.snapshot(), "February 14, 2031")
	c.fill("succeeded", `combobox "Month"`, "March")
	c.click("succeeded", "March 14, 2031")
	assert.Contains(t, c.snapshot(), `value="2031-03-14"`)
	c.holds("picker.selectedDates[0].toDateString()", "Fri Mar 14 2031")
}

func TestFindingARowInGridJS(t *testing.T) {
	t.Parallel()
	c := onApp(t, "gridjs", `<link rel="stylesheet" href="/npm/gridjs/dist/theme/mermaid.css"><script src="/npm/gridjs/dist/gridjs.umd.js"></script><div id="grid"></div><script>
		new gridjs.Grid({
			columns: ['Tea', 'Price', {name: 'Action', sort: false, formatter: (_, row) => gridjs.h('button', {onClick: () => document.title = row.cells[0].data}, 'Buy')}],
			data: Array.from({length: 60}, (_, i) => [(i % 2 ? 'Green ' : 'Black ') + i, 100 - i, null]),
			search: true, sort: true, pagination: {limit: 5},
		}).render(grid);
		</script>`)
	c.fill("succeeded", "searchbox", "Green")
	c.click("succeeded", `columnheader "Price`)
	c.click("succeeded", `button "Next"`)
	c.click("succeeded", `button "Buy"`)
	c.holds("document.title", "Green 49") // the sixth cheapest
}

func TestWorkingFarInsideAVirtualisedGrid(t *testing.T) {
	t.Parallel()
	c := onApp(t, "ag-grid-community", `<div id="box" style="width: 900px; height: 400px"></div><script src="/npm/ag-grid-community/dist/ag-grid-community.min.js"></script><script>
		ordered = [];
		rows = Array.from({length: 5000}, (_, i) => ({name: 'Tea ' + i, note: 'Note ' + i}));
		const order = ({data}) => Object.assign(document.createElement('button'), {textContent: 'Order ' + data.name, onclick: () => document.title = ordered.push(data.name)});
		const weeks = from => Array.from({length: 20}, (_, i) => ({headerName: 'Week ' + (from + i), valueGetter: () => from + i}));
		grid = agGrid.createGrid(box, {rowData: rows, rowHeight: 40, defaultColDef: {width: 150}, columnDefs: [
			{field: 'name', pinned: 'left', width: 350}, ...weeks(0), {headerName: 'Action', cellRenderer: order}, {field: 'note', editable: true}, ...weeks(20),
			{headerName: 'Total', pinned: 'right', valueGetter: () => 0},
		]})</script>`)
	scroll := func(from, direction string, amount int) {
		c.act("succeeded", "scroll", args{"uid": c.uid(from), "direction": direction, "amount": amount})
	}
	assert.NotContains(t, c.snapshot(), "Order Tea")
	scroll(`gridcell "Tea 2"`, "down", 3000*40)
	scroll(`gridcell "1"`, "right", 21*150) // which leaves the buttons behind the pinned column
	c.click("succeeded", `button "Order Tea 3002"`)
	c.click("succeeded", `button "Order Tea 3014"`) // drawn, but below the rows in view
	c.holds("ordered", []string{"Tea 3002", "Tea 3014"})

	c.act("succeeded", "click", args{"uid": c.uid(`"Note 3012"`), "dblClick": true})
	c.fill("succeeded", "textbox", "Smoky")
	c.press("succeeded", "Enter")
	c.holds("rows.filter(row => !row.note.startsWith('Note'))", []args{{"name": "Tea 3012", "note": "Smoky"}})
	assert.Contains(t, c.snapshot(), `"Smoky"`)
}

func TestReorderingWithSortable(t *testing.T) {
	t.Parallel()
	c := onApp(t, "sortablejs", `<script src="/npm/sortablejs/Sortable.min.js"></script><style>li {padding: 15px; cursor: grab}</style>
		<ul id="native"><li>Apple<li>Bean<li>Corn</ul> <ul id="pointer"><li>One<li>Two<li>Three</ul>
		<script>Sortable.create(native); Sortable.create(pointer, {forceFallback: true})</script>`)
	c.act("succeeded", "drag", args{"from_uid": c.uid("Apple"), "to_uid": c.uid("Corn")})
	c.act("succeeded", "drag", args{"from_uid": c.uid("Three"), "to_uid": c.uid("One")})
	c.holds("[native.innerText, pointer.innerText]", []string{"Bean\nCorn\nApple", "Three\nOne\nTwo"})
}
