package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLongURLsAndTitlesAreClippedWithTheirLength(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	c := m.connect(t)
	long := serve(t, routes{"/": "<title>" + strings.Repeat("t", 3000) + "</title>"}).URL + "/#" + strings.Repeat("x", 500_000)
	c.open(long)
	clipped := fmt.Sprintf("xxx... <truncated from %d characters>", len(long))
	status := m.succeeds(t, "status", "--json")
	assert.Less(t, len(status), 10_000)
	page := c.session().Pages[0]
	assert.Contains(t, page.URL, clipped)
	assert.Contains(t, page.Title, "ttt... <truncated from 3000 characters>")

	tooLong := "data:text/html," + strings.Repeat("x", sized(2_200_000, 5_000_000))
	assert.Contains(t, c.fails("new_page", args{"url": tooLong}), fmt.Sprintf("the URL has %d characters, and Chrome opens at most 2097152", len(tooLong)))
	assert.Len(t, c.session().Pages, 1)
	assert.Contains(t, m.succeeds(t, "history"), clipped)
	assert.Less(t, len(m.stored(t)), 10_000)
}

func TestAPausedRequestWithAHugeBodyIsSentWhole(t *testing.T) {
	t.Parallel()
	c := connect(t, withMocks)
	c.open(serve(t, routes{"/": "", "/upload": func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		_, _ = fmt.Fprint(w, size)
	}}).URL)
	const upload = `(await fetch('/upload', {method: 'POST', body: 'x'.repeat(1e7)})).text()`
	mocked := writeFile(t, c.dir, "mocked.txt", "mocked")
	c.ok("mock_network", args{"route": "*/upload", "resourceType": "image", "body": mocked}) // pauses the upload, and lets it go on
	assert.Equal(t, `"10000000"`, c.eval(upload))
	c.ok("mock_network", args{"route": "*/upload", "body": mocked})
	assert.Equal(t, `"mocked"`, c.eval(upload))
}
