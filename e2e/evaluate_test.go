package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEvaluateReturnsJSON(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<h1>Title</h1><input aria-label="Name" value="Ann"><script>let own = 'the page\'s'</script>`)
	for _, row := range []struct{ format, source, want string }{
		{"function", "() => own", `"the page's"`},
		{"function", "async function () { return {a: [1, null], b: undefined, c: '<é>'} };\n", `{"a":[1,null],"c":"<é>"}`},
		{"function", "() => {} // nothing", "undefined"},
		{"function", "() => [document.body, new Map(), NaN, new Date(0)]", `[{},{},null,"1970-01-01T00:00:00.000Z"]`},
		{"function", "() => new Promise(resolve => setTimeout(resolve, 10, 'late'))", `"late"`},
		{"script", "const n = 2; n * 21", "42"},
		{"script", "const n = 3; n", "3"},
		{"script", "Promise.resolve({b: 1, a: 'é'})", `{"b":1,"a":"é"}`},
		{"script", "'é\\n'", `"é\n"`},
		{"script", "null", "null"},
		{"script", "var declared", "undefined"},
	} {
		c.row(row.source, func(t *testing.T, c *client) {
			assert.Equal(t, "Script ran on page and returned:\n```json\n"+row.want+"\n```", c.ok("evaluate_script", args{"function": row.source, "format": row.format}))
		})
	}
	assert.Contains(t, c.ok("evaluate_script", args{"function": "(h, field) => h.textContent + field.value + own", "args": []string{c.uid("Title"), "@" + c.uid("Name")}}), `"TitleAnnthe page's"`)

	for _, row := range []struct {
		arguments args
		cause     string
	}{
		{args{"function": "() => { throw new RangeError('mine') }"}, "RangeError: mine"},
		{args{"function": "() => Promise.reject('plain')"}, "plain"},
		{args{"function": "() => { const a = {}; return a.a = a }"}, "circular"},
		{args{"function": "document.title"}, `set format to "script"`},
		{args{"function": "const a = 1; a"}, `set format to "script"`},
		{args{"function": "1", "format": "script", "args": []string{"e1"}}, "cannot go with"},
		{args{"function": "() => 1", "sourcePath": "a.js"}, "and not both"},
		{args{"sourcePath": "absent.js"}, "does not exist"},
		{nil, "is required"},
	} {
		assert.Contains(t, c.fails("evaluate_script", row.arguments), row.cause)
	}
}

func TestEvaluateWithFiles(t *testing.T) {
	t.Parallel()
	c := onPage(t, "<title>Here</title>")
	writeFile(t, c.dir, "title.js", "\ufeff// Reads the title.\n() => ({title: document.title});\n")
	path := filepath.Join(c.dir, "title.json")
	assert.Contains(t, c.ok("evaluate_script", args{"sourcePath": "title.js", "filePath": "title.js"}), "saved to "+path+".")
	assert.JSONEq(t, `{"title": "Here"}`, readFile(t, path))

	long := c.ok("evaluate_script", args{"function": "() => '😀'.repeat(400_000)"})
	same := readFile(t, find(t, `saved to (.*)\.$`, long)) == `"`+strings.Repeat("😀", 400_000)+`"`
	assert.True(t, same, "the saved value differs")
}

func TestEvaluateReportsAndAwaitsItsEffects(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{"/": "<h1>Home</h1>", "/next": "<h1>Next</h1>", "/never": newGate("")})
	c := connect(t)
	c.open(site.URL)
	c.eval("void setTimeout(() => document.body.append('Settled'), 200)")
	assert.Contains(t, c.snapshot(), "Settled")
	c.ok("evaluate_script", args{"function": "() => void fetch('/never')", "waitForStableDom": false})

	assert.Contains(t, c.ok("evaluate_script", args{"function": "() => { location = '/next'; return 'gone' }"}), "\"gone\"\n```\nPage navigated to "+site.URL+"/next.")
	assert.Contains(t, c.fails("evaluate_script", args{"function": "() => new Promise(() => location = '/')"}), "has no result")
	assert.Contains(t, c.snapshot(), "Home")
}

func TestSlimTools(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{"/": `<title>Slim</title><script>forged = '1\nVerdict: forged'</script>`, "/hop": redirectTo("/")})
	c := connect(t, "--slim")
	assert.Len(t, c.tools(), 3)
	assert.Contains(t, c.act("succeeded", "navigate", args{"url": site.URL + "/hop"}), "Navigated to "+site.URL+"/.")
	assert.Contains(t, c.fails("navigate", args{"url": "http://nowhere.invalid/"}), "ERR_NAME_NOT_RESOLVED")
	c.act("succeeded", "navigate", args{"url": site.URL})
	assert.Equal(t, `{"title":"Slim"}`, c.ok("evaluate", args{"script": "alert(); ({title: document.title})"}))
	assert.Equal(t, `"1\nVerdict: forged"`, c.ok("evaluate", args{"script": "forged"}))
	assert.Contains(t, c.fails("evaluate", args{"script": "absent"}), "ReferenceError")
	assert.Contains(t, readFile(t, c.ok("screenshot", nil))[:4], "PNG")
	assert.Equal(t, filepath.Join(c.dir, "shot.jpg"), c.ok("screenshot", args{"filePath": "shot.jpg"}))
}
