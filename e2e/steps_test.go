package e2e

import (
	"encoding/json"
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

// whoIs says whom the site takes the client for.
func (c *client) whoIs(url string) string {
	c.t.Helper()
	return find(c.t, `(?m)^\d+: (.*) \(http.*\[selected\]`, c.ok("navigate_page", args{"url": url}))
}
