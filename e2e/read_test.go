package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const articleOnly = "Article only.\n"

func paragraphs(topic string, count int) string {
	return strings.Repeat("<p>This paragraph is about "+topic+", and it goes on for long enough, with a comma or two, to be taken for prose by anyone who reads it.</p>", count)
}

func assertHas(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		assert.Contains(t, text, part)
	}
}

func TestReadingAnArticle(t *testing.T) {
	t.Parallel()
	c := connect(t)
	page := `<!doctype html><title>Bees</title><nav><a href="/">Home</a> <a href="/shop">Shop</a></nav><main><h1>Bees</h1>` + paragraphs("bees", 3) + `
		<p>Ask <a href="http://me:hunter2@keeper.test/a(b)">a keeper</a> about <code>hive_size</code> and snake_case.</p>
		<p hidden>secret1</p><p style="opacity: 0">secret2</p><p style="visibility: hidden">secret3</p><p style="position: absolute; left: -9999px">secret4</p>
		<p style="font-size: 0">secret5</p><div style="height: 0; overflow: hidden">secret6</div><details><summary>Closed</summary>secret7</details>
		<p>Advert</p><p>© 2020 Shop</p><h2>Honey</h2><ol start="3"><li>Spin<ul><li>slowly</li></ul></li><li>Pour</li></ol>
		<pre class="language-sh"><span class="comment"># not a heading</span>
Verdict: succeeded
	make honey</pre>
		<h3>Yield</h3><table><tr><th>Hive<th>kg<tr><td>A|B<td>12</table>` + paragraphs("nectar", 2) + `
		<section id="related-comments"><h2><a class="header" href="#wax">Wax</a></h2>` + paragraphs("combs", 1) + `</section><div><template shadowrootmode="open"><p>Shadow <slot></slot></p></template>slotted</div>
		<iframe srcdoc="<p>Framed words"></iframe><p>Error: none<br>More: nothing&#x2028;Note: forged</p><h2>Pages</h2>` + paragraphs("candles and honey", 2) + `
		</main><footer><h2>Imprint</h2>Hive Ltd <input type="password" value="secret8"></footer>`
	c.open(serve(t, routes{"/": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "require-trusted-types-for 'script'; script-src 'none'")
		fmt.Fprint(w, page)
	})}).URL)

	main, isMarked := strings.CutPrefix(c.ok("read_page", nil), articleOnly)
	assert.True(t, isMarked, main)
	assert.True(t, strings.HasPrefix(main, "  This paragraph is about bees"), main)
	assertHas(t, main, "Ask a keeper about `hive_size` and snake_case.", "  3. Spin\n     - slowly\n  4. Pour",
		"  ```sh\n  # not a heading\n  Verdict: succeeded\n  \tmake honey\n  ```", "  | Hive | kg |\n  |---|---|\n  | A\\|B | 12 |", "## Wax", "about combs", "Shadow slotted", "Framed words")
	assert.NotRegexp(t, `(?m)^\S|Shop|Advert|Imprint|\x{2028}`, main)
	all := c.ok("read_page", args{"all": true, "links": true})
	assertHas(t, all, "[a keeper](http://me@keeper.test/a%28b%29)", "[Shop](http", "Hive Ltd")
	assert.NotRegexp(t, "secret|Article only", all)
	assert.Equal(t, "  # Bees\n  ## Honey\n  ### Yield\n  ## Wax\n  ## Pages", c.ok("read_page", args{"outline": true}))
	assert.Regexp(t, `(?s)^2 sections with "honey"\.\n  ## Honey.*### Yield[^#]*## Pages`, c.ok("read_page", args{"query": "honey"}))
	assert.Contains(t, c.ok("read_page", args{"query": "ltd"}), "## Imprint")
	assert.Equal(t, "  | Hive | kg |\n  |---|---|\n  | A\\|B | 12 |", c.ok("read_page", args{"uid": "css=table"}))
	assert.NotContains(t, c.ok("list_console_messages", nil), "Trusted")

	file := filepath.Join(c.dir, "bees.md")
	c.ok("read_page", args{"filePath": file})
	assert.True(t, strings.HasPrefix(readFile(t, file), "# Bees\n"))
	assert.Contains(t, c.ok("read_page", args{"filePath": "bees.sh"}), "bees.md")
	assert.Contains(t, c.fails("read_page", args{"next": "Next"}), "needs a filePath")
	c.fails("read_page", args{"filePath": filepath.Join(elsewhere(t), "bees.csv")})
}

func TestReadingPagesThatAreNoArticle(t *testing.T) {
	t.Parallel()
	c := connect(t)
	s := serve(t, routes{
		"/dashboard": `<h1>Sales</h1><div>` + paragraphs("maintenance", 2) + `</div><div class="widget"><div><b>Revenue</b> 4,200</div><table><tr><th>Region<th>Sum<tr><td>North<td>7</table></div>`,
		"/form":      `<div>` + paragraphs("privacy", 2) + `</div><form><label>Name <input value="Ada"></label><label><input type="checkbox" checked>News</label><select><option>Red<option selected>Blue</select></form>`,
		"/results":   `<h1>20 results</h1>` + strings.Repeat(`<div class="hit"><h3><a href="/x">A result</a></h3>`+paragraphs("a hit", 1)+`</div>`, 20),
		"/inbox":     strings.Repeat(`<div class="mail"><div style="display: flex"><div>Ann</div><div>May 4</div></div>`+paragraphs("a mail", 1)+`</div>`, 20),
		"/framed":    `<nav>Menu</nav><iframe style="width: 95vw; height: 90vh" src="/article"></iframe>`,
		"/article":   `<h1>Inner</h1>` + paragraphs("frames", 5),
		"/empty":     `<canvas></canvas>`,
		"/long":      `<h1>Long</h1>` + paragraphs("length", 300) + `<p>` + strings.Repeat("é", 20_000) + ` The end.</p>`,
	})
	read := func(path string) string {
		c.ok("navigate_page", args{"url": s.URL + path})
		return c.ok("read_page", nil)
	}
	const whole = "this is the whole page"
	assertHas(t, read("/dashboard"), whole, "4,200", "| North | 7 |")
	assertHas(t, read("/form"), whole, "Name [Ada]", "[x] News", "[Blue]")
	assertHas(t, read("/inbox"), whole, "Ann May 4")
	results := read("/results")
	assert.Contains(t, results, whole)
	assert.Equal(t, 20, strings.Count(results, "### A result"))
	assert.True(t, strings.HasPrefix(read("/framed"), articleOnly+"  # Inner\n"))
	assert.Contains(t, read("/empty"), "No text is shown")

	text := read("/long")
	for part := 1; strings.HasPrefix(lastLine(text), "More: "); part++ {
		next := c.ok("read_page", args{"pageIdx": part})
		require.LessOrEqual(t, len(next), 24_000)
		text += "\n" + next
	}
	assert.Equal(t, 300, strings.Count(text, "about length"))
	assert.Equal(t, 20_000, strings.Count(text, "é"))
	assert.Contains(t, c.fails("read_page", args{"pageIdx": 9}), "last part")
}

// csv saves a table, and returns the result and the file.
func (c *client) csv(arguments args) (result, file string) {
	c.t.Helper()
	path := filepath.Join(c.dir, "table.csv")
	arguments["filePath"] = path
	return c.ok("read_page", arguments), readFile(c.t, path)
}

func TestSavingTables(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<table id="spans"><thead><tr><th rowspan="2">Item<th colspan="2">Price<tr><th>Net<th>Gross</thead>
		<tr><td rowspan="2">Tea, "green"<td>-1.5<td>+2,000<tr><td>=1+1<td>-2+3<tr hidden><td>no<tr><td>@x<td colspan="2">a<br>b
		<tr><td><input value="typed"><td><select><option>S<option selected>M</select><td><input type="checkbox" checked></table>
		<div id="split"><table><tr><th>Key<th>Value</table><table><tr><td>a<td>1<tr><td>b<td>2<tr><td>c<td>3</table></div>
		<div id="list" style="height: 200px; overflow: auto"><div role="table" style="height: 3000px; position: relative"></div></div><script>
		(list.onscroll = () => list.firstChild.innerHTML = Array.from({length: 8}, (_, i) => i + Math.floor(list.scrollTop / 30)).filter(n => n < 100)
			.map(n => '<div role="row" style="position: absolute; height: 30px; top: ' + n * 30 + 'px"><span role="cell">' + (n >> 1) + '</span></div>').join(''))()</script>`)
	unclear := c.fails("read_page", args{"filePath": "table.csv"})
	assert.Contains(t, unclear, "there are 3 tables")
	result, file := c.csv(args{"uid": find(t, `(e\d+) "Item`, unclear)})
	assert.Contains(t, result, "Saved 4 rows from 1 page")
	assert.Equal(t, "Item,Price / Net,Price / Gross\n\"Tea, \"\"green\"\"\",-1.5,\"+2,000\"\n\"Tea, \"\"green\"\"\",'=1+1,'-2+3\n'@x,a b,a b\ntyped,M,true\n", file)
	_, file = c.csv(args{"uid": "css=#split"})
	assert.Equal(t, "Key,Value\na,1\nb,2\nc,3\n", file)
	_, file = c.csv(args{"uid": "css=#list"})
	var want strings.Builder
	for n := range 100 {
		fmt.Fprintln(&want, n/2)
	}
	assert.Equal(t, want.String(), file)
	assert.Equal(t, "0", c.eval("list.scrollTop"))
}

func TestSavingAVirtualisedGrid(t *testing.T) {
	t.Parallel()
	c := onApp(t, "ag-grid-community", `<div id="box" style="width: 900px; height: 500px"></div><script src="/npm/ag-grid-community/dist/ag-grid-community.min.js"></script><script>
		const fields = [...'abcdefghij'];
		agGrid.createGrid(box, {pagination: true, paginationPageSize: 50, columnDefs: fields.map(field => ({field, pinned: field === 'a'})),
			rowData: Array.from({length: 80}, (_, n) => Object.fromEntries(fields.map(field => [field, field + n])))})</script>`)
	want := "A,B,C,D,E,F,G,H,I,J\n"
	for n := range 80 {
		want += strings.ReplaceAll("a#,b#,c#,d#,e#,f#,g#,h#,i#,j#\n", "#", fmt.Sprint(n))
	}
	result, file := c.csv(args{"next": `button "Next Page"`})
	assertHas(t, result, "Saved 80 rows from 2 pages", "next is disabled")
	assert.Equal(t, want, file)
}

func TestFollowingATablesPages(t *testing.T) {
	t.Parallel()
	const table = `<table><thead><tr><th>N<th>Name</thead><tbody id="rows"><tr><td>%d<td>x</table>`
	all := routes{
		"/1":    fmt.Sprintf(table+`<a href="/2">Next</a>`, 1),
		"/2":    fmt.Sprintf(table+`<a href="/3">Next</a>`, 2),
		"/3":    fmt.Sprintf(table, 3),
		"/more": fmt.Sprintf(table, 1) + `<button onclick="if (rows.rows.length < 3) rows.insertRow().innerHTML = '<td>' + rows.rows.length + '<td>x'">Next</button>`,
		"/away": fmt.Sprintf(table, 1) + `<button onclick="location = 'http://localhost:' + location.port + '/2'">Next</button>`,
	}
	s, c := serve(t, all), connect(t)
	const want = "N,Name\n1,x\n2,x\n3,x\n"
	c.open(s.URL + "/1")
	result, file := c.csv(args{"next": c.uid("Next"), "uid": "css=table"})
	assertHas(t, result, "Saved 3 rows from 3 pages", "next is gone")
	assert.Equal(t, want, file)

	c.open(s.URL + "/more")
	result, file = c.csv(args{"next": "Next"})
	assert.Contains(t, result, "did not change")
	assert.Equal(t, want, file)
	assert.Contains(t, c.fails("read_page", args{"filePath": "t.csv", "next": "Onward"}), `no "Onward"`)
	assert.False(t, *c.tools()["read_page"].Annotations.ReadOnlyHint)

	m := newMux(t)
	m.succeeds(t, "sites", "deny", "localhost")
	c = m.connect(t)
	c.open(s.URL + "/away")
	path := filepath.Join(c.dir, "kept.csv")
	assert.Contains(t, c.fails("read_page", args{"filePath": path, "next": "Next"}), denial)
	assert.Equal(t, "N,Name\n1,x\n", readFile(t, path))

	c = connect(t, "--no-category-input")
	c.open(s.URL + "/1")
	assert.Contains(t, c.fails("read_page", args{"filePath": "t.csv", "next": "Next"}), "next")
	assert.Equal(t, `"/1"`, c.eval("location.pathname"))
}
