package e2e

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// row runs one row of a table on the client's page. Its failure does not end the others.
func (c *client) row(name string, check func(t *testing.T, c *client)) {
	c.t.Run(name, func(t *testing.T) {
		inRow := *c
		inRow.t = t
		check(t, &inRow)
	})
}

// click clicks the element whose line has this text, and expects the verdict.
func (c *client) click(verdict, line string) string {
	c.t.Helper()
	return c.act(verdict, "click", args{"uid": c.uid(line)})
}

func (c *client) fill(verdict, line, value string) string {
	c.t.Helper()
	return c.act(verdict, "fill", args{"uid": c.uid(line), "value": value})
}

func (c *client) press(verdict, key string) string {
	c.t.Helper()
	return c.act(verdict, "press_key", args{"key": key})
}

func (c *client) visit(verdict, url string) string {
	c.t.Helper()
	return c.act(verdict, "navigate_page", args{"url": url})
}

// holds asserts that an expression in the page has this value.
func (c *client) holds(expression string, want any) {
	c.t.Helper()
	encoded, err := json.Marshal(want)
	require.NoError(c.t, err)
	assert.JSONEq(c.t, string(encoded), c.eval(expression), expression)
}

// linesFrom returns the lines of a result that start with the prefix.
func linesFrom(prefix, text string) (found []string) {
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasPrefix(line, prefix) {
			found = append(found, line)
		}
	}
	return found
}

// answerWithStatus serves a pattern that has a {code}.
func answerWithStatus(w http.ResponseWriter, r *http.Request) {
	code, _ := strconv.Atoi(r.PathValue("code"))
	if code == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "120")
	}
	htmlWithStatus(code, "<h1>Status</h1>")(w, r)
}

func redirectTo(url string) http.Handler { return http.RedirectHandler(url, http.StatusFound) }

func contentOfType(mediaType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		_, _ = w.Write([]byte(body))
	}
}
