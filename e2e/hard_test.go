package e2e

import (
	"cmp"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/testkit/agent"
)

// hardPage is a page that is hard to drive, with the steps that an agent would take on it.
type hardPage struct {
	name, html string
	routes     routes
	steps      []pageStep
}

// pageStep is a call and its right outcome. Without a tool, it only checks a snapshot.
type pageStep struct {
	tool      string
	arguments args
	targets   map[string]string // for each argument that takes a uid, the text of its line
	isStale   bool              // the uids are those of the page's first snapshot
	verdict   string            // or "error"; by default "succeeded"
	has, not  []string          // in the result
	state     string            // an expression that is true afterwards
}

type pageSteps = []pageStep

func calling(tool string, arguments args) pageStep { return pageStep{tool: tool, arguments: arguments} }

func callingOn(tool, line string, arguments args) pageStep {
	return pageStep{tool: tool, arguments: arguments, targets: map[string]string{"uid": line}}
}

func clicking(line string) pageStep       { return callingOn("click", line, nil) }
func hovering(line string) pageStep       { return callingOn("hover", line, nil) }
func filling(line, value string) pageStep { return callingOn("fill", line, args{"value": value}) }
func typing(text string) pageStep         { return calling("type_text", args{"text": text}) }
func pressing(key string) pageStep        { return calling("press_key", args{"key": key}) }
func seeing(texts ...string) pageStep     { return pageStep{has: texts} }

func scrolling(line, direction string) pageStep {
	return callingOn("scroll", line, args{"direction": direction})
}

func dragging(from, to string) pageStep {
	return pageStep{tool: "drag", targets: map[string]string{"from_uid": from, "to_uid": to}}
}

func (s pageStep) gives(verdict string) pageStep    { s.verdict = verdict; return s }
func (s pageStep) saying(texts ...string) pageStep  { s.has = texts; return s }
func (s pageStep) without(texts ...string) pageStep { s.not = texts; return s }
func (s pageStep) so(state string) pageStep         { s.state = state; return s }
func (s pageStep) byOldUID() pageStep               { s.isStale = true; return s }

// driveHardPages runs each page as a subtest, all in one tab.
func driveHardPages(t *testing.T, pages []hardPage) {
	t.Parallel()
	c := connect(t)
	for _, page := range pages {
		c.row(page.name, func(t *testing.T, c *client) {
			all := routes{"/": "<!doctype html>" + page.html, "/npm/": http.StripPrefix("/npm/", http.FileServer(http.Dir("../node_modules")))}
			maps.Copy(all, page.routes)
			c.ok("navigate_page", args{"url": serve(t, all).URL})
			first := c.snapshot()
			t.Log(first)
			for i, step := range page.steps {
				step.isStale = step.isStale || i == 0
				c.take(step, first)
			}
		})
	}
}

func (c *client) take(step pageStep, firstSnapshot string) {
	c.t.Helper()
	arguments := args{}
	maps.Copy(arguments, step.arguments)
	for name, line := range step.targets {
		snapshot := firstSnapshot
		if !step.isStale {
			snapshot = c.snapshot()
		}
		uid, err := agent.UID(snapshot, line)
		require.NoError(c.t, err)
		arguments[name] = uid
	}
	got := c.call(cmp.Or(step.tool, "take_snapshot"), arguments)
	c.t.Log(step.tool, step.targets, step.arguments, got.Text)
	assert.Equal(c.t, step.verdict == "error", got.IsError, got.Text)
	if verdict, ok := strings.CutPrefix(lastLine(got.Text), "Verdict: "); ok {
		assert.Equal(c.t, cmp.Or(step.verdict, "succeeded"), strings.Fields(verdict)[0], got.Text)
	}
	for _, text := range step.has {
		assert.Contains(c.t, got.Text, text)
	}
	for _, text := range step.not {
		assert.NotContains(c.t, got.Text, text)
	}
	if step.state != "" {
		c.holds(step.state, true)
	}
}

const (
	reactPage = `<div id="root"></div><script src="/npm/react/umd/react.production.min.js"></script><script src="/npm/react-dom/umd/react-dom.production.min.js"></script>
		<script>const h = React.createElement, show = app => ReactDOM.flushSync(() => ReactDOM.createRoot(root).render(h(app)))</script>`
	muiPage      = reactPage + `<script src="/npm/@mui/material/umd/material-ui.production.min.js"></script><script>const M = MaterialUI</script>`
	jQueryUIPage = `<link rel="stylesheet" href="/npm/jquery-ui/dist/themes/base/jquery-ui.min.css">
		<script src="/npm/jquery/dist/jquery.min.js"></script><script src="/npm/jquery-ui/dist/jquery-ui.min.js"></script>`
)
