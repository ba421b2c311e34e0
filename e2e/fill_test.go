package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestFillSetsEveryKindOfField(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<script>heard = {}; for (const type of ['input', 'change']) addEventListener(type, e => heard[e.target.id] = true, true)</script>
		<input id="text" aria-label="text" value="old"> <textarea id="area" aria-label="area">old</textarea>
		<input id="number" aria-label="number" type="number" value="1" step="any"> <input id="email" aria-label="email" type="email" value="a@b.c">
		<input id="date" aria-label="date" type="date"> <input id="time" aria-label="time" type="time"> <input id="moment" aria-label="moment" type="datetime-local">
		<input id="month" aria-label="month" type="month"> <input id="color" aria-label="color" type="color"> <input id="range" aria-label="range" type="range">
		<select id="one" aria-label="one"><option value="">None<option value="s" selected>Small<option value="Small">Odd<option value="l">Large</select>
		<input id="listed" aria-label="listed" list="teas"><datalist id="teas"><option>Assam</datalist>
		<div id="host"><template shadowrootmode="open"><input id="shaded" aria-label="shaded" value="old"></template></div>
		<script>shaded = host.shadowRoot.firstChild; shaded.oninput = () => heard.shaded = true</script>
		<div style="height: 3000px"></div><input id="far" aria-label="far">`)
	for _, row := range []struct{ id, value, want string }{
		{"text", "Zoë \"😀\" 漢", "Zoë \"😀\" 漢"}, {"text", " padded ", " padded "}, {"text", "", ""},
		{"area", "one\r\ntwo\n", "one\ntwo\n"}, {"area", "", ""},
		{"number", "-2.50", "-2.50"}, {"number", "", ""}, {"email", "ann@example.test", "ann@example.test"},
		{"date", "2031-02-28", "2031-02-28"}, {"date", "", ""}, {"time", "13:05", "13:05"}, {"moment", "2031-02-28T13:05", "2031-02-28T13:05"},
		{"month", "2031-02", "2031-02"}, {"color", "#FF8800", "#ff8800"}, {"range", "30", "30"},
		{"one", "None", ""}, {"one", "l", "l"}, {"one", "Small", "s"}, {"one", " large ", "l"}, {"one", "", ""},
		{"listed", "Assam", "Assam"}, {"shaded", "new", "new"}, {"far", "below", "below"},
	} {
		c.row(row.id+" "+row.value, func(t *testing.T, c *client) {
			c.eval("heard = {}")
			assert.Contains(t, c.fill("succeeded", `"`+row.id+`"`, row.value), "Successfully filled out the element.")
			c.holds("[window."+row.id+".value, heard."+row.id+"]", []any{row.want, true})
		})
	}
}

func TestFillChoosesAndToggles(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<select id="many" aria-label="Many" multiple onchange="document.title = [...this.selectedOptions].map(o => o.value).join('+')">
			<option value="a">Apple<option value="b">Beans, baked<option value="c">Corn</select>
		<label><input id="box" type="checkbox"> Agree</label>
		<label><input type="radio" name="r" checked> Left</label> <label><input id="right" type="radio" name="r"> Right</label>
		<button id="lamp" role="switch" aria-checked="false" onclick="this.ariaChecked = this.ariaChecked !== 'true'">Lamp</button>
		<label><input type="checkbox" onclick="return false"> Stuck</label>`)
	for _, row := range [][2]string{{`["Apple", "c"]`, "a+c"}, {"Beans, baked", "b"}, {"a, Corn", "a+c"}, {"[]", ""}} {
		c.fill("succeeded", `"Many"`, row[0])
		c.holds("document.title", row[1])
	}
	for _, value := range []string{"true", "true", "false"} {
		c.fill("succeeded", `checkbox "Agree"`, value)
		c.fill("succeeded", `switch "Lamp"`, value)
		c.holds("box.checked + ' ' + lamp.ariaChecked", value+" "+value)
	}
	c.fill("succeeded", `radio "Right"`, "true")
	c.holds("right.checked", true)
	assert.Contains(t, c.fails("fill", args{"uid": c.uid(`radio "Right"`), "value": "false"}), "cannot be turned off")
	assert.Contains(t, c.fails("fill", args{"uid": c.uid(`checkbox "Agree"`), "value": "yes"}), `takes "true" or "false"`)
	assert.Contains(t, c.fill("uncertain", `checkbox "Stuck"`, "true"), `the field now holds "false"`)
}

func TestFillNamesEachCauseAndChangesNothing(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<input aria-label="Off" value="kept" disabled> <fieldset disabled><input aria-label="Fenced" value="kept"></fieldset>
		<input aria-label="Fixed" value="kept" readonly> <input aria-label="Fixed day" type="date" value="2030-01-01" readonly>
		<input id="goes" aria-label="Goes"> <input aria-label="Day" type="date" value="2030-01-01"> <input aria-label="Count" type="number" value="7">
		<h1>Title</h1> <select aria-label="Size"><option>S<option>M<option disabled>XL</select> <input aria-label="File" type="file">
		<div style="position: relative"><input aria-label="Under" value="kept"><div id="veil" style="position: absolute; inset: 0"></div></div>
		<input aria-label="Slippery" onfocus="other.focus()"> <input id="other" aria-label="Other" value="kept">`)
	const values = "[...document.querySelectorAll('input, select')].map(field => field.value)"
	removed := c.uid(`"Goes"`)
	c.eval("goes.remove()")
	before := c.eval(values)
	for _, row := range []struct{ uid, value, cause string }{
		{c.uid(`"Off"`), "x", `textbox "Off" is disabled`},
		{c.uid(`"Fenced"`), "x", `textbox "Fenced" is disabled`},
		{c.uid(`"Fixed"`), "x", `textbox "Fixed" is read-only`},
		{c.uid(`"Fixed day"`), "2031-01-01", "is read-only"},
		{removed, "x", "has been removed from the page"},
		{c.uid(`"Day"`), "01/02/2031", "is not a valid date"},
		{c.uid(`"Day"`), "2031-02-30", "YYYY-MM-DD"},
		{c.uid(`"Count"`), "seven", "takes a number"},
		{c.uid(`"Title"`), "x", "is not a field"},
		{c.uid(`"Size"`), "XS", `has no option "XS". Its options are "S", "M", "XL"`},
		{c.uid(`"Size"`), "XL", `the option "XL" is disabled`},
		{c.uid(`"File"`), "x", "Use upload_file"},
		{c.uid(`"Under"`), "x", "is covered by div#veil"},
		{c.uid(`"Other"`), "a\nb", "holds one line"},
		{c.uid(`"Slippery"`), "x", `does not keep the focus: it went to textbox "Other"`},
	} {
		c.row(row.cause, func(t *testing.T, c *client) {
			started := time.Now()
			assert.Contains(t, c.fails("fill", args{"uid": row.uid, "value": row.value}), row.cause)
			assert.Less(t, time.Since(started), 10*time.Second, "it ran into a time limit")
			assert.Equal(t, before, c.eval(values))
		})
	}
}

func TestFillSaysWhatThePageMadeOfTheValue(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<input aria-label="Masked" oninput="this.value = this.value.slice(0, 4)"> <input aria-label="Short" maxlength="3">
		<input aria-label="Late" oninput="setTimeout(() => this.value = 'reset', 50)"> <input aria-label="Deaf" value="old" onbeforeinput="return false">
		<input aria-label="Range" type="range" max="10"> <input aria-label="Replaced" oninput="this.outerHTML = '<input aria-label=Replaced value=new>'">`)
	for _, row := range [][2]string{{"Masked", "1234"}, {"Short", "123"}, {"Late", "reset"}, {"Deaf", "old"}, {"Range", "10"}, {"Replaced", "new"}} {
		c.row(row[0], func(t *testing.T, c *client) {
			result := c.fill("uncertain", `"`+row[0]+`"`, "123456")
			assert.Contains(t, result, `the field now holds "`+row[1]+`"`)
			assert.NotContains(t, result, "Successfully")
		})
	}
}

func TestFillCommitsTheValue(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<style>#menu:not(:focus-within) div { display: none }</style>
		<input aria-label="Line"> <textarea aria-label="Area"></textarea> <input aria-label="Count" type="number">
		<div id="host"><template shadowrootmode="closed"><input aria-label="Shaded" onchange="heard.push(this.value)" onblur="heard.push('left')"></template></div>
		<div id="menu" tabindex="0"><div><input id="inMenu" aria-label="In menu"></div></div>
		<input aria-label="Rounded" onchange="this.value = Math.round(this.value)"> <input aria-label="Passes" onchange="city.focus()">
		<form onsubmit="document.title = 'sent'; return false">
			<input id="city" aria-label="City" oninput="hints.hidden = false" onblur="hints.hidden = true"><p id="hints" hidden>Paris</p></form>
		<script>heard = []; document.onchange = e => heard.push(e.target.value)</script>`)
	for _, row := range []struct {
		name      string
		afterLeft []string
	}{{"Line", []string{"3"}}, {"Area", []string{"3"}}, {"Count", []string{"3"}}, {"Shaded", []string{"3", "left"}}} {
		c.row(row.name, func(_ *testing.T, c *client) {
			c.eval("heard = []")
			c.fill("succeeded", `"`+row.name+`"`, "3")
			c.holds("heard", []string{"3"})
			c.press("succeeded", "Tab")
			c.holds("heard", row.afterLeft)
		})
	}
	c.eval("heard = [], menu.focus()")
	c.fill("succeeded", `"In menu"`, "tea")
	c.holds("[heard, document.activeElement.id]", []any{[]string{"tea"}, "inMenu"})
	assert.Contains(t, c.fill("uncertain", `"Rounded"`, "2.6"), `the field now holds "3"`)
	c.fill("succeeded", `"Passes"`, "on")
	c.holds("document.activeElement.id", "city")

	c.eval("heard = []")
	c.fill("succeeded", `"City"`, "Pa")
	c.holds("[hints.hidden, city.selectionStart, city.selectionEnd]", []any{false, 2, 2})
	c.press("succeeded", "Enter")
	c.holds("[heard, document.title]", []any{[]string{"Pa"}, "sent"})
}

func TestFillReachesAnEditorsOwnModel(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<div id="editor" contenteditable aria-label="Model" style="white-space: pre-wrap">draft</div><div contenteditable aria-label="Plain"><p>Old <b>text</b></p></div>
		<script>
			model = 'draft';
			editor.onbeforeinput = e => {
				e.preventDefault();
				const kept = String(getSelection()) === model ? '' : model;
				editor.textContent = model = kept + (e.data ?? (e.inputType.startsWith('insert') ? '\n' : ''));
				getSelection().collapse(editor, editor.childNodes.length);
			};
		</script>`)
	for _, value := range []string{"first\nsecond", "other", ""} {
		c.fill("succeeded", `"Model"`, value)
		c.holds("model", value)
		c.fill("succeeded", `"Plain"`, value)
		c.holds(`editor.nextSibling.innerText.trim().replace(/\n+/, '\n')`, value)
	}
}

func TestFillForm(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<input id="a" aria-label="Name"> <select id="b" aria-label="Size"><option>S<option>M</select> <input id="c" type="checkbox" aria-label="Gift">
		<input aria-label="Code" maxlength="2"> <input aria-label="Fixed" readonly> <input aria-label="Asks" oninput="alert('Sure?')">
		<select aria-label="Country" onchange="zip.value = ''"><option>DE<option>FR</select> <input id="zip" aria-label="Zip">`)
	form := func(pairs ...string) args {
		var elements []args
		for i := 0; i < len(pairs); i += 2 {
			elements = append(elements, args{"uid": c.uid(`"` + pairs[i] + `"`), "value": pairs[i+1]})
		}
		return args{"elements": elements, "includeSnapshot": true}
	}
	assert.Regexp(t, `(?s)^Successfully filled out the form.*value="Ann".*3 fields filled$`, c.act("succeeded", "fill_form", form("Name", "Ann", "Size", "M", "Gift", "true")))
	c.holds("[a.value, b.value, c.checked]", []any{"Ann", "M", true})

	assert.Contains(t, c.act("uncertain", "fill_form", form("Code", "123", "Name", "Bob")), c.uid(`"Code"`)+`: the field now holds "12"`)
	assert.Contains(t, c.act("uncertain", "fill_form", form("Zip", "75001", "Country", "FR")), c.uid(`"Zip"`)+`: the field now holds ""`)
	assert.Contains(t, c.fails("fill_form", form("Name", "Cy", "Fixed", "x", "Size", "S")), "is read-only. 1 of 3 fields were filled before it")
	assert.Contains(t, c.act("uncertain", "fill_form", form("Asks", "x", "Name", "Di")), "a dialog opened after 1 of 2 fields")
	c.ok("handle_dialog", args{"action": "accept"})
	c.holds("[a.value, b.value]", []string{"Cy", "M"})
}
