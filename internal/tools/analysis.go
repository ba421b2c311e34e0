package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"cdmcp-mux/internal/analysis"
	"cdmcp-mux/internal/base/progress"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/files"
)

// analysisTimeout leaves time for the first use's installation.
const analysisTimeout = 6 * time.Minute

// throttlingLine matches the throttling lines of a trace summary. We rewrite them, because the analysis process does not know the tab's emulation.
var throttlingLine = regexp.MustCompile(`(?m)^CPU throttling: .*\nNetwork throttling: .*$`)

func analysisTools() []*Tool {
	performance := needs(config.Performance)
	return []*Tool{
		{Name: "lighthouse_audit", Description: "Audit accessibility, SEO and best practices with Lighthouse. For speed, record a trace.",
			Needs: needs(config.Debugging), page: readLocked, timeout: analysisTimeout, run: handle(lighthouseAudit)},
		{Name: "performance_start_trace", Description: "Record a performance trace, for Core Web Vitals and insights.",
			Needs: performance, page: readLocked, timeout: analysisTimeout, run: handle(startTrace)},
		{Name: "performance_stop_trace", Description: "Stop the trace and summarise it.",
			Needs: performance, page: readLocked, timeout: analysisTimeout, run: handle(stopTrace)},
		{Name: "performance_analyze_insight", Description: "Explain an insight that the last trace's summary names.",
			Needs: performance, Effect: ReadOnly, page: readUnlocked, timeout: analysisTimeout, run: handle(analyzeInsight)},

		{Name: "list_webmcp_tools", Description: "List the tools that the page offers through WebMCP.",
			Needs: needs(config.WebMCP), Effect: ReadOnly, page: readLocked, timeout: analysisTimeout, run: forwarded[struct{}]("list_webmcp_tools")},
		{Name: "execute_webmcp_tool", Description: "Run one of the page's WebMCP tools.",
			Needs: needs(config.WebMCP), Effect: Destructive, page: readLocked, timeout: analysisTimeout, run: forwarded[webMCPArguments]("execute_webmcp_tool")},
		{Name: "list_3p_developer_tools", Description: "List the developer tools that the page provides.",
			Needs: needs(config.ThirdParty), Effect: ReadOnly, page: readLocked, timeout: analysisTimeout, run: forwarded[struct{}]("list_3p_developer_tools")},
		{Name: "execute_3p_developer_tool", Description: "Run one of the page's developer tools.",
			Needs: needs(config.ThirdParty), Effect: Destructive, page: readLocked, timeout: analysisTimeout, run: forwarded[thirdPartyArguments]("execute_3p_developer_tool")},
	}
}

type webMCPArguments struct {
	ToolName string `json:"toolName"`
	Input    string `json:"input,omitempty" secret:"text" help:"A JSON object"`
}

type thirdPartyArguments struct {
	ToolName string `json:"toolName"`
	Params   string `json:"params,omitempty" secret:"text" help:"A JSON object"`
}

// forwarded returns a handler that passes the call to the analysis process unchanged.
func forwarded[A any](tool string) handler {
	return handle(func(ctx context.Context, c *call, args A) error {
		c.arrival.Done() // the session's other calls need not wait for this one
		return analysis.Use(ctx, c.session, func(turn analysis.Turn) error { return c.callAnalysis(ctx, turn, tool, asObject(args)) })
	})
}

func asObject(args any) (object map[string]any) {
	encoded, _ := json.Marshal(args)     // cannot fail: it has just been decoded
	_ = json.Unmarshal(encoded, &object) // likewise
	return object
}

// callAnalysis calls a tool of the analysis process, and adds its output to the reply as untrusted text.
func (c *call) callAnalysis(ctx context.Context, turn analysis.Turn, tool string, arguments map[string]any) error {
	if c.tab != nil {
		defer c.tab.HideOverlay(ctx)()
	}
	output, err := turn.Call(ctx, tool, c.page, arguments)
	if c.tab != nil {
		e := c.tab.Emulation()
		output = throttlingLine.ReplaceAllLiteralString(output,
			fmt.Sprintf("CPU throttling: %vx\nNetwork throttling: %s", max(e.CPURate, 1), cmp.Or(e.Network, "none")))
	}
	c.body.addBlock(output)
	return err
}

// whileTracing runs f with the analysis process and the browser's trace lease. The lease is taken before f, which navigates away
// from the page, and after the installation, so that other sessions do not wait for npm.
func (c *call) whileTracing(ctx context.Context, f func(analysis.Turn) error) error {
	return analysis.Use(ctx, c.session, func(turn analysis.Turn) error {
		if turn.Tracing != nil {
			return fmt.Errorf("a trace of page %d is being recorded. Call performance_stop_trace first", turn.Tracing.ID)
		}
		if err := turn.Start(ctx); err != nil {
			return err
		}
		release, err := c.session.LeaseTracing(ctx)
		if err != nil {
			return err
		}
		defer release()
		return f(turn)
	})
}

type lighthouseArguments struct {
	Mode          string     `json:"mode,omitempty" enum:"navigation,snapshot" help:"navigation, the default, reloads"`
	Device        string     `json:"device,omitempty" enum:"desktop,mobile"`
	OutputDirPath files.Path `json:"outputDirPath,omitzero" path:"folder" holds:"report report.json report.html"`
}

func lighthouseAudit(ctx context.Context, c *call, args lighthouseArguments) error {
	args.OutputDirPath = cmp.Or(args.OutputDirPath, c.session.ScratchFile("lighthouse", ""))
	if err := args.OutputDirPath.MakeFolder(); err != nil {
		return err
	}
	audit := func(turn analysis.Turn) error {
		progress.Report(ctx, "Lighthouse is auditing the page.")
		err := c.callAnalysis(ctx, turn, "lighthouse_audit", asObject(args))
		return cmp.Or(err, c.tab.RestoreEmulation(ctx))
	}
	if args.Mode == "snapshot" { // this mode records no trace
		return analysis.Use(ctx, c.session, audit)
	}
	return c.whileTracing(ctx, audit)
}

type startTraceArguments struct {
	Reload      *bool      `json:"reload,omitempty" help:"Default true"`
	AutoStop    *bool      `json:"autoStop,omitempty" help:"Default true: stop after 5 s"`
	IgnoreCache bool       `json:"ignoreCache,omitempty"`
	FilePath    files.Path `json:"filePath,omitzero" path:"write" help:".json or .json.gz"`
}

func (args *startTraceArguments) prepare(config.Options) error { //nolint:unparam // implements preparer
	args.FilePath = withTraceExtension(args.FilePath)
	return nil
}

func startTrace(ctx context.Context, c *call, args startTraceArguments) error {
	return c.whileTracing(ctx, func(turn analysis.Turn) error {
		if err := c.callAnalysis(ctx, turn, "performance_start_trace", asObject(args)); err != nil {
			return err
		}
		if args.AutoStop == nil || *args.AutoStop {
			turn.Traced = true
		} else {
			turn.Tracing, turn.TracePath = c.page, args.FilePath
		}
		return nil
	})
}

func withTraceExtension(path files.Path) files.Path {
	if strings.HasSuffix(path.String(), ".gz") {
		return path
	}
	return path.WithExtension(".json")
}

type stopTraceArguments struct {
	FilePath files.Path `json:"filePath,omitzero" path:"write"`
}

func (args *stopTraceArguments) prepare(config.Options) error { //nolint:unparam // implements preparer
	args.FilePath = withTraceExtension(args.FilePath)
	return nil
}

func stopTrace(ctx context.Context, c *call, args stopTraceArguments) error {
	return analysis.Use(ctx, c.session, func(turn analysis.Turn) error {
		switch {
		case turn.Tracing == nil:
			return errors.New("no trace is being recorded. Call performance_start_trace with autoStop false")
		case turn.Tracing != c.page:
			return fmt.Errorf("the trace is of page %d. Pass that pageId", turn.Tracing.ID)
		}
		turn.Tracing, args.FilePath = nil, cmp.Or(args.FilePath, turn.TracePath)
		err := c.callAnalysis(ctx, turn, "performance_stop_trace", asObject(args))
		turn.Traced = turn.Traced || err == nil
		return err
	})
}

type insightArguments struct {
	InsightSetID string `json:"insightSetId"`
	InsightName  string `json:"insightName"`
}

func analyzeInsight(ctx context.Context, c *call, args insightArguments) error {
	return analysis.Use(ctx, c.session, func(turn analysis.Turn) error {
		if !turn.Traced {
			return errors.New("there is no trace to analyse. Record one with performance_start_trace")
		}
		return c.callAnalysis(ctx, turn, "performance_analyze_insight", asObject(args))
	})
}
