package tools

import (
	"context"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/session"
	"cdmcp-mux/internal/testkit/sessiontest"
	"cdmcp-mux/ownership"
)

func named(name string) *Tool { return Find(config.Default(), name) }

func testTool(use pageUse, run func(context.Context, *call) error) *Tool {
	return &Tool{Name: "test", page: use, run: handle(func(ctx context.Context, c *call, _ struct{}) error { return run(ctx, c) })}
}

func TestAPanicAtAnyStepFailsOnlyItsCall(t *testing.T) {
	h := sessiontest.NewHost(t)
	s := h.Start()
	h.PageAt(s, "https://shop.example/")
	for step, tool := range map[string]*Tool{
		"the schema":  {Name: "test", run: handler{schema: func() *Schema { panic("on purpose") }}},
		"the handler": testTool(actLocked, func(context.Context, *call) error { panic("on purpose") }),
		"the result": testTool(actLocked, func(_ context.Context, c *call) error {
			c.listing = &session.Listing{Entries: make([]ownership.Entry[*session.Page], 1)} // an entry without a page
			return nil
		}),
	} {
		result := callTool(t, tool, s, nil)
		assert.True(t, result.IsError, step)
		assert.Contains(t, result.Text, "Error: internal error in cdmcp-mux", step)
	}
	inRecord := testTool(actLocked, func(_ context.Context, c *call) error {
		c.header.add("Done.")
		c.record.Arguments = map[string]any{"value": panicsWhenEncoded{}}
		return nil
	})
	assert.Equal(t, Result{Text: "Done."}, callTool(t, inRecord, s, nil), "the work is done, whatever becomes of its record")
	assert.False(t, callTool(t, testTool(actLocked, func(context.Context, *call) error { return nil }), s, nil).IsError, "the page's turn is free")
	assert.False(t, s.Status(t.Context()).LastCall.Running)
}

type panicsWhenEncoded struct{}

func (panicsWhenEncoded) MarshalJSON() ([]byte, error) { panic("on purpose") }

func TestARemedyIsWordedForItsReader(t *testing.T) {
	h := sessiontest.NewHost(t)
	s := h.Start()
	h.PageAt(s, "https://shop.example/")
	inShell := func(tool *Tool, arguments string) string {
		return tool.Call(t.Context(), Request{Session: s, Arguments: []byte(arguments), Arrival: s.Arrive(), Shell: &Shell{}}).Text
	}
	assert.Equal(t, "Error: no page with id 7 in this session. Call list_pages to see its pages", callTool(t, named("close_page"), s, map[string]any{"pageId": 7}).Text)
	assert.Equal(t, "Error: no page with id 7 in this session. Run tabs to see its pages", inShell(named("close_page"), `{"pageId": 7}`))
	assert.Equal(t, `Error: "@list_pages" is not a uid. Use one such as e14, from snap`, inShell(named("click"), `{"uid": "@list_pages"}`), "quoted text stays as it is")
	printing := testTool(readUnlocked, func(_ context.Context, c *call) error {
		c.body.addBlock("uid=7 is a page's own text")
		return nil
	})
	assert.Equal(t, "  uid=7 is a page's own text", inShell(printing, "{}"))
}

func TestAToolIsRefusedWhatItsBrowserCannotDo(t *testing.T) {
	h := sessiontest.NewHost(t)
	inExtension := h.Start(func(o *config.Options) { o.Launch = config.Launch{Extension: true} })
	assert.Contains(t, callTool(t, named("take_heapsnapshot"), inExtension, map[string]any{"filePath": "a"}).Text, "take_heapsnapshot cannot work with --extension")
	shared := h.Start(allSwitches, func(o *config.Options) { o.Switches[config.Slim] = false })
	assert.Contains(t, callTool(t, Find(shared.Options, "list_extensions"), shared, nil).Text, "with --profile NAME")
	assert.Empty(t, h.Browser.Commands(), "neither needs a browser to say so")
}

func TestARefusedCommandIsAnErrorAndNeverASuccess(t *testing.T) {
	h := sessiontest.NewHost(t)
	s := h.Start(allSwitches, func(o *config.Options) { o.Switches[config.Slim] = false })
	page := h.PageAt(s, "https://shop.example/")
	h.Browser.FailNth(1)
	result := callTool(t, named("select_page"), s, map[string]any{"pageId": page.ID, "bringToFront": true})
	assert.Equal(t, []any{true, "Error: Page.bringToFront: failed on purpose"}, []any{result.IsError, result.Text})

	h.Browser.FailNth(1)
	assert.True(t, callTool(t, named("save_pdf"), s, map[string]any{"filePath": "a.pdf"}).IsError)
	assert.NoFileExists(t, s.Environment.Dir+"/a.pdf")
	journal, err := os.ReadFile(paths.Journal())
	require.NoError(t, err)
	assert.Contains(t, string(journal), `"status":"error","error":"Page.bringToFront: failed on purpose"`)
}

func TestEjectEndsACallAndHidesItsOutcome(t *testing.T) {
	h := sessiontest.NewHost(t)
	s := h.Start()
	h.PageAt(s, "https://shop.example/")
	runs := 0
	tool := testTool(readLocked, func(ctx context.Context, c *call) error {
		runs++
		c.header.add("What the page shows.")
		s.Oversight.Eject()
		<-ctx.Done()
		return errors.New("its own error")
	})
	for range 2 {
		assert.Regexp(t, "^Error: the user took over [^\n]*$", callTool(t, tool, s, nil).Text)
	}
	assert.Equal(t, 1, runs, "no call starts while the user has the session")
}

func TestALongResultIsMaskedInItsFileToo(t *testing.T) {
	h := sessiontest.NewHost(t)
	s := h.Start()
	result := callTool(t, testTool(pageUse{}, func(_ context.Context, c *call) error {
		for range MaxText / 20 {
			c.body.add("https://shop.example/?password=%s", password)
		}
		return nil
	}), s, nil)
	assert.LessOrEqual(t, len(result.Text), MaxText)
	saved, err := os.ReadFile(regexp.MustCompile(`saved to (.*)\.$`).FindStringSubmatch(result.Text)[1])
	require.NoError(t, err)
	assert.Equal(t, MaxText/20, strings.Count(string(saved), "password=<redacted>\n"))
}

func TestAPasswordIsMaskedToItsLastCharacter(t *testing.T) {
	h := sessiontest.NewHost(t)
	for _, odd := range []string{`top\s3cret`, `top s3cret`, `top"s3cret`, "ab)."} {
		s := h.Start()
		h.PageAt(s, "https://shop.example/?password="+odd)
		assert.Equal(t, "## Pages\n1: https://shop.example/?password=<redacted> [selected]", callTool(t, named("list_pages"), s, nil).Text)
		assert.Equal(t, "https://shop.example/?password=<redacted>", s.Status(t.Context()).Pages[0].URL)
	}
}

func TestMaskingStopsAtALineBreak(t *testing.T) {
	h := sessiontest.NewHost(t)
	tool := testTool(pageUse{}, func(_ context.Context, c *call) error {
		c.body.add("%s", "at http://localhost:3000\nann@example.com got http://a/?token=abc\nline 3")
		return nil
	})
	tool.showsTraffic = true
	assert.Equal(t, `at http://localhost:3000\nann@example.com got http://a/?token=<redacted>\nline 3`, callTool(t, tool, h.Start(), nil).Text)
}
