package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUpload(t *testing.T) {
	t.Parallel()
	const showFiles = `<script>show = async ({files}) => document.body.append(' Got ' + await Promise.all([...files].map(async f => f.name + '=' + await f.text())) + '.')</script>`
	c := connect(t)
	c.open(serve(t, routes{"/frame": showFiles + `<input id="input" type="file" hidden onchange="show(this)"><button onclick="input.click()">Framed</button>`, "/": showFiles + `
		<input type="file" aria-label="Single" onchange="show(this)"> <input type="file" aria-label="Off" disabled> <button>Inert</button>
		<input id="many" type="file" multiple hidden onchange="show(this)"> <button onclick="many.click()">Button</button> <label for="many" style="cursor: pointer">Label</label>
		<button onclick="setTimeout(() => Object.assign(document.createElement('input'), {type: 'file', onchange() { show(this) }}).click(), 50)">Detached</button>
		<iframe src="{{other}}/frame"></iframe>`}).URL)
	for _, name := range []string{"Single", "Button", "Label", "Detached", "Framed"} {
		c.row(name, func(t *testing.T, c *client) {
			path := writeFile(t, c.dir, name+".txt", "é")
			result := c.act("succeeded", "upload_file", args{"uid": c.uid(name), "filePath": name + ".txt", "includeSnapshot": true})
			assert.Contains(t, result, "File uploaded from "+path+".")
			assert.Contains(t, result, "Got "+name+".txt=é.")
		})
	}
	both := []string{writeFile(t, c.dir, "a.txt", "1"), writeFile(t, c.dir, "b.txt", "2")}
	c.act("succeeded", "upload_file", args{"uid": c.uid(`"Button"`), "filePaths": both})
	assert.Contains(t, c.snapshot(), "Got a.txt=1,b.txt=2.")

	for _, row := range []struct {
		line  string
		paths []string
		cause string
	}{
		{`"Single"`, both, "takes one file, not 2"}, {`"Single"`, []string{"absent.txt"}, "does not exist"}, {`"Single"`, []string{"."}, "not a regular file"},
		{`"Single"`, []string{}, "at least 1"}, {`"Off"`, both[:1], "is disabled"}, {`"Inert"`, both[:1], "opened no file chooser"},
	} {
		assert.Contains(t, c.fails("upload_file", args{"uid": c.uid(row.line), "filePaths": row.paths}), row.cause)
	}
}

func TestWhatMayNotBeUploadedMayNotBeOpened(t *testing.T) {
	t.Parallel()
	// The package's own folder stands for one of the user's that the client was not given.
	outside, err := filepath.Abs("transfer_test.go")
	assert.NoError(t, err)
	c := onPage(t, `<input type="file" aria-label="File">`)
	assert.Contains(t, c.fails("upload_file", args{"uid": c.uid("File"), "filePath": outside}), "Access denied")
	assert.Contains(t, c.fails("navigate_page", args{"url": "file://" + outside}), "Access denied")

	page := writeFile(t, c.dir, "page.html", `<h1>Local</h1><iframe src="file://`+outside+`"></iframe><a href="file://`+outside+`">Link</a>`)
	c.visit("succeeded", "file://"+page)
	assert.Contains(t, c.snapshot(), "Local")
	assert.NotContains(t, c.snapshot()+c.ok("click", args{"uid": c.uid("Link"), "includeSnapshot": true}), "package e2e")
}

func TestEachSessionGetsItsOwnDownloads(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{
		"/": `<a href="/report">Link</a> <a href="/report" target="_blank">Tab</a>
			<button onclick="fetch('/report').then(r => r.blob()).then(blob => Object.assign(document.createElement('a'), {href: window.URL.createObjectURL(blob), download: 'report.csv'}).click())">Blob</button>`,
		"/report": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Disposition", `attachment; filename="report.csv"`)
			contentOfType("text/csv", r.Header.Get("Cookie"))(w, r)
		},
	})
	seen := map[string]bool{}
	clients := map[string]*client{"user=a": connect(t), "user=b": connect(t)}
	if inPersonsBrowser() { // all share its cookies
		delete(clients, "user=b")
	}
	for cookie, c := range clients {
		c.open(site.URL)
		c.eval("document.cookie = '" + cookie + "'")
	}
	for _, way := range []string{"Link", "Tab", "Blob", "navigation"} {
		for cookie, c := range clients {
			c.row(way, func(t *testing.T, c *client) {
				var result string
				if way == "navigation" {
					result = c.visit("succeeded", site.URL+"/report")
				} else {
					result = c.click("succeeded", way)
				}
				path := find(t, `1 download; saved to (\S+/report[-\d ()]*\.csv)$`, result)
				assert.Equal(t, cookie, find(t, `(user=\w)`, readFile(t, path)))
				assert.False(t, seen[path])
				seen[path] = true
				c.holds("(await cookieStore.get('user')).value", cookie[len("user="):])
			})
		}
	}
}

func TestAPDFDoesNotCostTheTabUnexplained(t *testing.T) {
	t.Parallel()
	c := connect(t)
	s := serve(t, routes{"/a.pdf": contentOfType("application/pdf", "%PDF-1.4\n%%EOF"), "/": liveButton + `<a href="/a.pdf">Invoice</a><iframe src="/a.pdf"></iframe><embed src="/a.pdf">
		<button onclick="location = window.URL.createObjectURL(new Blob(['%PDF-1.4'], {type: 'application/pdf'}))">Generate</button>`})
	c.open(s.URL)
	clicked := c.click("succeeded", `"Invoice"`)
	if !inPersonsBrowser() {
		assert.Contains(t, clicked, "navigated to "+s.URL+"/a.pdf")
		return
	}
	assert.Contains(t, clicked, "1 download")
	assert.Contains(t, c.visit("succeeded", s.URL+"/a.pdf"), "1 download")
	c.click("succeeded", `"Other"`)

	told := c.call("click", args{"uid": c.uid(`"Generate"`)}).Text
	eventually(t, "the loss is explained", func() bool {
		told += c.call("list_pages", nil).Text
		return strings.Contains(told, "no extension may control: the PDF viewer")
	})
}
