package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

// handmadePDF has pages that share one content stream. PDF readers rebuild its missing cross-reference table.
func handmadePDF(pages int, content, trailer string) string {
	var kids, objects strings.Builder
	for i := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", 10+i)
		fmt.Fprintf(&objects, "%d 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 3 0 R>> endobj\n", 10+i)
	}
	return fmt.Sprintf(`%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count %d/Kids[%s]/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
3 0 obj <</Length %d>> stream
%s
endstream endobj
%strailer <</Root 1 0 R %s>>
%%%%EOF`, pages, &kids, len(content), content, &objects, trailer)
}

func pdfSaying(text string) string {
	return handmadePDF(1, "BT /F 12 Tf 20 100 Td ("+text+") Tj ET", "")
}

func pdfRoute(content string) http.HandlerFunc { return contentOfType("application/pdf", content) }

// snapshotOfPDF allows for a slow machine, on which the reader is not compiled within one snapshot.
func (c *client) snapshotOfPDF() (text string) {
	eventually(c.t, "the PDF is read", func() bool {
		text = c.snapshot()
		return !strings.Contains(text, "still being read")
	})
	return text
}

// It is not parallel, because it compiles the reader, which takes half a minute of CPU time with the race detector.
func TestAPDFReadsAsItsText(t *testing.T) {
	c := onPage(t, `<h1 style="break-after: page">Invoice for Zoë</h1><table><tr><td>Tea<td>4.50</table><p>Pay<br>by May`)
	invoice, _ := c.printed(nil)
	var requests atomic.Int32
	s := serve(t, routes{
		"/once.pdf": func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			w.Header().Set("Cache-Control", "no-store")
			pdfRoute(invoice)(w, r)
		},
		"/form":         `<form method="post" action="/receipt"><button>Print</button></form>`,
		"POST /receipt": pdfRoute(pdfSaying("Posted")),
		"/word/{word}":  func(w http.ResponseWriter, r *http.Request) { pdfRoute(pdfSaying(r.PathValue("word")))(w, r) },
		"/frames": `<iframe src="{{other}}/word/Framed"></iframe><embed src="/word/Embedded"><object data="/word/Held">Fallback</object>
			<iframe id="made" onload="URL.revokeObjectURL(src)"></iframe>
			<script>fetch('/word/Revoked').then(r => r.blob()).then(file => made.src = URL.createObjectURL(file))</script>`,
	})

	c.row("in a tab", func(t *testing.T, c *client) {
		c.ok("navigate_page", args{"url": s.URL + "/once.pdf"})
		c.ok("wait_for", args{"text": []string{"Pay by May"}, "visible": true, "timeout": 60_000})
		assert.Regexp(t, `(?s)^  ## Page 1\n\n  Invoice for Zoë.*## Page 2.*by May$`, c.ok("read_page", nil))
		assert.Regexp(t, `pages="2" type="pdf" url="\S+"
  region "Page 1"
    "Invoice for Zoë"
  region "Page 2"
    "Tea 4.50\\nPay\\nby May"$`, c.snapshot())
		assert.Contains(t, c.ok("take_snapshot", args{"diff": true}), "Nothing has changed")
		c.fails("wait_for", args{"text": []string{"Rotate counterclockwise"}, "timeout": 300})
		assert.Regexp(t, `\)\.\nreqid=\d+ GET \S+/once.pdf \[200]($|\n.*favicon.*$)`, c.ok("list_network_requests", nil))
		assert.EqualValues(t, 1, requests.Load())
	})
	c.row("the result of a POST", func(t *testing.T, c *client) {
		c.ok("navigate_page", args{"url": s.URL + "/form"})
		c.click("succeeded", `button "Print"`)
		assert.Contains(t, c.snapshot(), `"Posted"`)
	})
	c.row("in frames", func(t *testing.T, c *client) {
		c.ok("navigate_page", args{"url": s.URL + "/frames"})
		for _, word := range []string{"Framed", "Embedded", "Held", "Revoked"} {
			assert.Contains(t, c.ok("wait_for", args{"text": []string{word}}), `  "`+word+`"`)
		}
		assert.NotContains(t, c.snapshot(), "Fallback")
		assert.NotContains(t, c.ok("list_network_requests", nil), "chrome")
	})
}

func TestAPDFIsFetchedWhereItsViewerIsBlocked(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"/": `<script>document.cookie = 'user=Ann'</script>`, "/mine.pdf": func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		pdfRoute(pdfSaying(r.Header.Get("Cookie")))(w, r)
	}})
	c := connect(t, "--allowed-url-pattern", s.URL+"/*")
	c.open(s.URL)
	c.ok("navigate_page", args{"url": s.URL + "/mine.pdf"})
	assert.Contains(t, c.snapshotOfPDF(), `"user=Ann"`)
}

func TestAPDFWithoutAllItsTextSaysWhy(t *testing.T) {
	t.Parallel()
	c := connect(t)
	key := "<" + strings.Repeat("ab", 32) + ">"
	for name, row := range map[string]struct{ file, want string }{
		"scanned":   {handmadePDF(1, "0 0 50 50 re f", ""), "has no text; it may be scanned"},
		"encrypted": {handmadePDF(1, "", "/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -1/O"+key+"/U"+key+">>"), `(?s)it is encrypted.*textbox`},
		"damaged":   {"%PDF-1.4\nnothing", "it is damaged"},
		"long":      {handmadePDF(501, "BT /F 12 Tf 20 100 Td (x) Tj ET", ""), `Truncated ".* from 501 on`},
	} {
		c.row(name, func(t *testing.T, c *client) {
			c.ok("navigate_page", args{"url": serve(t, routes{"/": pdfRoute(row.file)}).URL})
			assert.Regexp(t, row.want, c.snapshotOfPDF())
		})
	}
}

func TestAnSVGDocumentReadsAsItsText(t *testing.T) {
	t.Parallel()
	c := connect(t)
	s := serve(t, routes{"/": `<embed src="/chart.svg">`, "/chart.svg": contentOfType("image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg">
		<text y="20">Sales <tspan>rose</tspan></text><text y="40">2031</text><text display="none">Draft</text></svg>`)})
	for _, path := range []string{"/chart.svg", "/"} {
		c.ok("navigate_page", args{"url": s.URL + path})
		assert.Regexp(t, `"Sales rose"\n.*"2031"$`, c.ok("wait_for", args{"text": []string{"Sales rose"}, "visible": true, "timeout": 5000}))
		c.fails("wait_for", args{"text": []string{"Draft"}, "visible": true, "timeout": 100})
	}
}

func TestADiffFollowsASnapshotOfEitherVerbosity(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<div><p id="state">Draft</p></div><a href="/">Home</a>`)
	changes := func(text string) {
		c.eval(`state.textContent = '` + text + `'`)
		assert.Regexp(t, `snapshot\n- .*\n\+ .*"`+text+`"$`, c.ok("take_snapshot", args{"diff": true}))
	}
	c.ok("take_snapshot", args{"verbose": true})
	changes("Sent")
	c.snapshot()
	c.ok("take_snapshot", args{"verbose": true})
	changes("Paid")
}
