package e2e

import (
	"context"
	"encoding/base64"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/testkit/agent"
	"cdmcp-mux/internal/wire"
)

type (
	args   = agent.Args
	result = agent.Result
)

// client is an MCP client whose methods fail its test. It leaves when the test ends.
type client struct {
	*agent.Agent
	t   *testing.T
	mux *mux
	dir string // its working directory
}

// connect joins the shared daemon.
func connect(t *testing.T, flags ...string) *client {
	t.Helper()
	return shared(t).connect(t, flags...)
}

// onPage joins the shared daemon, and opens a page with this content.
func onPage(t *testing.T, html string, flags ...string) *client {
	t.Helper()
	c := connect(t, flags...)
	c.open(serve(t, routes{"/": html}).URL)
	return c
}

func (m *mux) connect(t *testing.T, flags ...string) *client {
	t.Helper()
	return m.start(t, m.command(t, slices.Concat(m.flags, flags)...))
}

func (m *mux) start(t *testing.T, shim *exec.Cmd, options ...mcpclient.ClientOption) *client {
	t.Helper()
	shim.Stderr = os.Stderr
	a, err := agent.Start(t.Context(), shim, t.Name(), options...)
	require.NoError(t, err)
	t.Cleanup(a.Kill)
	return &client{Agent: a, t: t, mux: m, dir: shim.Dir}
}

// call checks what holds for every result.
func (c *client) call(tool string, arguments args) agent.Result {
	c.t.Helper()
	result, err := c.Call(bounded(c.t), tool, arguments)
	require.NoError(c.t, err, tool)
	require.LessOrEqual(c.t, len(result.Text), 24_000)
	return result
}

func (c *client) ok(tool string, arguments args) string {
	c.t.Helper()
	result := c.call(tool, arguments)
	require.False(c.t, result.IsError, "%s failed: %s", tool, result.Text)
	return result.Text
}

func (c *client) fails(tool string, arguments args) string {
	c.t.Helper()
	result := c.call(tool, arguments)
	require.True(c.t, result.IsError, "%s did not fail: %s", tool, result.Text)
	return result.Text
}

// act calls a tool that must end with this verdict, and returns the whole result.
func (c *client) act(verdict, tool string, arguments args) string {
	c.t.Helper()
	text := c.ok(tool, arguments)
	require.True(c.t, strings.HasPrefix(lastLine(text), "Verdict: "+verdict+" "), "%s was not %s: %s", tool, verdict, text)
	return text
}

// later starts a call and returns at once. A call that gets no result delivers its error as a failure.
func (c *client) later(ctx context.Context, tool string, arguments args) <-chan agent.Result {
	done := make(chan agent.Result, 1)
	go func() {
		result, err := c.Call(ctx, tool, arguments)
		if err != nil {
			result = agent.Result{IsError: true, Text: err.Error()}
		}
		done <- result
	}()
	return done
}

// open returns the new page's id.
func (c *client) open(url string) int {
	c.t.Helper()
	return agent.SelectedPage(c.ok("new_page", args{"url": url}))
}

func (c *client) snapshot() string {
	c.t.Helper()
	return c.ok("take_snapshot", nil)
}

// uid takes a snapshot, and finds the line with this text, such as `button "Order"`.
func (c *client) uid(text string) string {
	c.t.Helper()
	uid, err := agent.UID(c.snapshot(), text)
	require.NoError(c.t, err)
	return uid
}

// eval returns the JSON of an expression's value in the selected page.
func (c *client) eval(expression string) string {
	c.t.Helper()
	return find(c.t, "(?s)```json\n(.*)\n```", c.ok("evaluate_script", args{"function": "async () => (" + expression + ")"}))
}

// session is the client's row of the status.
func (c *client) session() wire.SessionStatus {
	c.t.Helper()
	for _, s := range c.mux.status(c.t).Sessions {
		if s.Cwd == c.dir {
			return s
		}
	}
	require.FailNow(c.t, "the status lacks the session")
	return wire.SessionStatus{}
}

// find returns the first group of the pattern's first match.
func find(t *testing.T, pattern, text string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	require.NotNil(t, match, "no %s in:\n%s", pattern, text)
	return match[1]
}

// tools returns the tool list by name.
func (c *client) tools() map[string]mcp.Tool {
	c.t.Helper()
	listed, err := c.ListTools(bounded(c.t), mcp.ListToolsRequest{})
	require.NoError(c.t, err)
	byName := map[string]mcp.Tool{}
	for _, tool := range listed.Tools {
		byName[tool.Name] = tool
	}
	return byName
}

// picture decodes a result's one image.
func picture(t *testing.T, result agent.Result) image.Image {
	t.Helper()
	require.Len(t, result.Images, 1, result.Text)
	decoded, format, err := image.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(result.Images[0].Data)))
	require.NoError(t, err)
	require.Equal(t, "image/"+format, result.Images[0].MIMEType)
	return decoded
}
