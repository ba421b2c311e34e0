package e2e

import "testing"

func TestHardFields(t *testing.T) {
	driveHardPages(t, []hardPage{
		{name: "formatter", html: `<input id="card" aria-label="Card" oninput="value = value.replace(/\D/g, '').replace(/(\d{4})(?=\d)/g, '$1 ')">`, steps: pageSteps{
			filling(`"Card"`, "4242424242424242").gives("uncertain").saying(`holds "4242 4242 4242 4242"`),
			filling(`"Card"`, "4000 0000").so(`card.value == '4000 0000'`),
		}},
		{name: "mask that reads keys", html: `<input id="phone" aria-label="Phone" value="___-___"><script>digits = '';
			const draw = () => phone.value = digits.padEnd(6, '_').replace(/.../, '$&-');
			phone.onkeypress = e => { e.preventDefault(); digits += e.key; draw() }; phone.oninput = draw</script>`, steps: pageSteps{
			filling(`"Phone"`, "123-456").gives("uncertain").saying(`holds "___-___"`),
			typing("123456").gives("uncertain").saying(`holds "123-456"`),
		}},
		{name: "tag input", html: `<div id="tags"></div><input aria-label="Tags" oninput="if (value.endsWith(',')) { tags.append(value.slice(0, -1) + ' '); value = '' }"
			onkeydown="if (event.key == 'Enter') { tags.append(value); value = '' }">`, steps: pageSteps{
			clicking(`"Tags"`), typing("red,").gives("uncertain").saying(`holds ""`, "DOM changed"),
			filling(`"Tags"`, "blue"), pressing("Enter").so(`tags.textContent == 'red blue'`),
		}},
		{name: "native pickers", html: `<input id="tint" type="color" aria-label="Tint"><input id="day" type="date" aria-label="Day" max="2030-01-01">` + liveButton, steps: pageSteps{
			filling(`"Tint"`, "#FF8800").so(`tint.value == '#ff8800'`), clicking(`"Tint"`), clicking(`"Other`),
			filling(`"Day"`, "2029-03-04"), clicking(`"Other`).so(`day.value == '2029-03-04'`),
		}},
		{name: "select that is clicked first", html: `<select id="size" aria-label="Size"><option>Small<option>Large</select>` + liveButton, steps: pageSteps{
			clicking(`"Size"`), clicking(`option "Large"`).so(`size.value == 'Large' && !size.matches(':open')`), clicking(`"Other`),
		}},
		{name: "customizable select", html: `<style>select, ::picker(select) {appearance: base-select}</style>
			<select id="pet" aria-label="Pet"><button><selectedcontent></selectedcontent></button><option value="c"><b>Cat</b> <i>quiet</i><option value="d"><b>Dog</b> <i>loud</i></select><p>` + liveButton, steps: pageSteps{
			filling(`"Pet"`, "Dog loud").so(`pet.value == 'd'`), clicking(`"Pet"`), filling(`"Pet"`, "d").so(`!pet.matches(':open')`), clicking(`"Pet"`), clicking(`option "Cat`).so(`pet.value == 'c' && !pet.matches(':open')`), clicking(`"Other`),
		}},
		{name: "form-associated element with a closed root", html: `<form id="form"><label for="qty">Quantity</label><x-qty id="qty" name="qty"></x-qty></form><script>
			customElements.define('x-qty', class extends HTMLElement { static formAssociated = true; constructor() { super();
				const internals = this.attachInternals(), root = this.attachShadow({mode: 'closed', delegatesFocus: true});
				root.innerHTML = '<input>'; root.firstChild.oninput = e => internals.setFormValue(e.target.value) } })</script>`, steps: pageSteps{
			filling(`textbox`, "7").so(`new FormData(form).get('qty') == '7'`),
		}},
		{name: "field that hands over to a search dialog", html: `<input aria-label="Search" onfocus="box.showModal()"><dialog id="box"><input id="query" aria-label="Query"></dialog>`, steps: pageSteps{
			filling(`"Search"`, "tea").gives("error").saying(`it went to textbox "Query"`), filling(`"Query"`, "tea").so(`query.value == 'tea'`),
		}},
		{name: "field that is reset after a request", routes: routes{"/check": saying("taken")},
			html: `<input aria-label="User" onchange="fetch('/check').then(() => value = '')">`, steps: pageSteps{filling(`"User"`, "ann").gives("uncertain")}},
		{name: "checkbox with a third state", html: `<input id="all" type="checkbox" aria-label="All"><div role="checkbox" aria-checked="mixed" id="some" tabindex="0"
			onclick="ariaChecked = ariaChecked != 'true'">Some</div><script>document.getElementById('all').indeterminate = true</script>`, steps: pageSteps{
			filling(`"All"`, "false").so(`!document.getElementById('all').indeterminate && !document.getElementById('all').checked`), filling(`"Some"`, "false").so(`some.ariaChecked == 'false'`),
		}},
		{name: "checkbox that refuses", html: `<label><input type="checkbox" onclick="return false">Locked</label>`, steps: pageSteps{
			clicking(`checkbox`).gives("uncertain"), filling(`checkbox`, "true").gives("uncertain"),
		}},
		{name: "star rating of hidden radios", html: `<style>input {position: absolute; left: -9999px} label::before {content: '★'}</style>
			<div style="direction: rtl; width: 100px"><input type="radio" name="r" id="r2" aria-label="2 stars"><label for="r2"></label><input type="radio" name="r" id="r1" aria-label="1 star"><label for="r1"></label></div>`, steps: pageSteps{
			clicking(`"2 stars"`).so(`r2.checked`), filling(`"1 star"`, "true").so(`r1.checked`),
		}},
		{name: "label edited on a double click", html: `<p id="task" ondblclick="hidden = true; edit.hidden = false; edit.focus()">Buy tea</p>
			<input id="edit" aria-label="Task" hidden onblur="task.textContent = value; task.hidden = false; hidden = true" onkeydown="event.key == 'Enter' && blur()">`, steps: pageSteps{
			callingOn("click", `Buy tea`, args{"dblClick": true}), filling(`"Task"`, "Buy milk"), pressing("Enter").so(`task.innerText == 'Buy milk'`),
		}},
		{name: "frame in design mode", html: `<iframe id="frame" title="Message" srcdoc="<body onload='document.designMode = &quot;on&quot;'><p>Old</p>"></iframe>`, steps: pageSteps{
			filling(`textbox`, "New").so(`frame.contentDocument.body.innerText.trim() == 'New'`),
		}},
		{name: "flatpickr", html: `<link rel="stylesheet" href="/npm/flatpickr/dist/flatpickr.min.css"><script src="/npm/flatpickr/dist/flatpickr.min.js"></script>
			<input id="day" aria-label="Day"><script>flatpickr(day, {defaultDate: '2030-05-01'})</script>`, steps: pageSteps{
			clicking(`"Day"`), clicking(`May 17, 2030`).so(`day.value == '2030-05-17'`),
		}},
		{name: "listbox that takes several", html: `<select id="days" multiple aria-label="Days"><option>Mon<option>Tue</select><select id="file" size="3" aria-label="File" ondblclick="document.title = value"><option>a<option>b</select>`, steps: pageSteps{
			filling(`"Days"`, "Mon, Tue").so(`days.selectedOptions.length == 2`), callingOn("click", `option "b"`, args{"dblClick": true}).so(`document.title == 'b'`),
		}},
		{name: "date typed by keys", html: `<input id="day" type="date" aria-label="Day">`, steps: pageSteps{clicking(`"Day"`), typing("05172030").so(`day.value == '2030-05-17'`)}},
		{name: "error that shifts the button on blur", html: `<input aria-label="Mail" onblur="note.hidden = false"><p id="note" hidden style="height: 60px">Looks unusual</p><div><button` + markDone + `>Send</button></div>`, steps: pageSteps{
			filling(`"Mail"`, "a@b"), clicking(`"Send"`).so(`document.querySelector('button').textContent == 'Done'`),
		}},
		{name: "button that is enabled on blur", html: `<input aria-label="Code" onblur="send.disabled = !value"><button id="send" disabled` + markDone + `>Send</button>`, steps: pageSteps{
			filling(`"Code"`, "1"), clicking(`"Send"`).gives("error").saying("disabled"), pressing("Tab"), clicking(`"Send"`),
		}},
		{name: "editable cell", html: `<table><tr><td>Tea<td id="price" contenteditable="plaintext-only">4</table>`, steps: pageSteps{filling(`value="4"`, "5.50").so(`price.textContent == '5.50'`)}},
		{name: "field with a length limit", html: `<textarea aria-label="Bio" maxlength="5"></textarea><input id="mail" type="email" aria-label="Mail">`, steps: pageSteps{
			filling(`"Bio"`, "too long").gives("uncertain"), filling(`"Mail"`, "ann@"), typing("b.org").so(`mail.value == 'ann@b.org'`),
		}},
		{name: "range dragged to its end", html: `<input id="level" type="range" value="50" aria-label="Level"> <button>Loud</button>`, steps: pageSteps{dragging(`"Level"`, `"Loud"`).so(`level.value == 100`)}},
		{name: "dead double toggle", html: `<label onclick="box.click()"><input id="box" type="checkbox">Twice</label>`, steps: pageSteps{clicking(`checkbox`).gives("uncertain").so(`!box.checked`)}},
	})
}
