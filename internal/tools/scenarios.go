package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cdmcp-mux/internal/base/fifo"
	"cdmcp-mux/internal/base/progress"
	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/replay/scenario"
	"cdmcp-mux/internal/replay/script"
)

func scenarioTools() []*Tool {
	acting := needs(config.Input, config.Navigation)
	return []*Tool{
		{Name: "list_scenarios", Description: "List the user's recorded scenarios.", Needs: acting, Effect: ReadOnly, run: handle(listScenarios)},
		{Name: script.ScenarioTool, Description: "Replay a scenario.", Needs: acting, Effect: Destructive, timeout: ownTimeout, run: handle(runScenario)},
	}
}

func listScenarios(_ context.Context, c *call, _ struct{}) error {
	c.arrival.Done()
	all, err := scenario.List()
	for _, s := range all {
		c.body.add("- %s", s)
	}
	if len(all) == 0 {
		c.body.add("%s", scenario.None)
	}
	return err
}

type scenarioArguments struct {
	Name      string   `json:"name"`
	Variables []string `json:"variables,omitempty" secret:"text" help:"NAME=VALUE"`
}

// replay is one run of a scenario. It blocks the session's later calls, so that none changes the selection or opens a page between steps.
type replay struct {
	*call
	turns fifo.Queue
	// firstPage is the id of the first page that the scenario opened: tab 1 in its script.
	firstPage int
	// lastPage is the highest id that it has seen.
	lastPage int
}

func runScenario(ctx context.Context, c *call, args scenarioArguments) error {
	r := &replay{call: c}
	steps, err := r.prepare(args)
	if err == nil {
		err = r.requestRoots(ctx, steps)
	}
	if err != nil {
		return fmt.Errorf("nothing was run: %w", err)
	}
	var result Result
	for i, step := range steps {
		where := fmt.Sprintf("line %d (%s)", step.Line, text.Cut(text.Line(c.session.Policy.Secrets.Mask(step.Source)), 200, "…"))
		progress.Report(ctx, "Running "+where)
		result = r.run(ctx, step)
		needsAttention := result.Verdict == NeedsHuman || result.Verdict == Blocked
		if !result.IsError && !result.siteUndecided && (!needsAttention || result.IsExpectedBy(step.Call)) {
			continue
		}
		r.quote(result)
		stop := fmt.Sprintf("the scenario stopped at %s, after %d of %s", where, i, text.Count(len(steps), "step"))
		if result.IsError {
			return fmt.Errorf("%s. Running it again repeats those", stop)
		}
		c.verdict = &verdictLine{kind: result.Verdict, reason: stop}
		return nil
	}
	r.quote(result)
	c.verdict = &verdictLine{kind: Succeeded, reason: "ran " + text.Count(len(steps), "step")}
	return nil
}

// prepare loads the scenario, and reports every error that can be found before the first step.
func (r *replay) prepare(args scenarioArguments) ([]script.Step, error) {
	for _, assignment := range args.Variables { // a step may put a value where the journal expects no secret
		_, value, _ := strings.Cut(assignment, "=")
		r.session.Policy.Typed.Remember(value)
	}
	s, err := scenario.Read(args.Name)
	if err != nil {
		return nil, err
	}
	steps, err := s.Steps(args.Variables)
	for _, step := range steps {
		switch {
		case step.Call.Tool == script.ScenarioTool:
			return nil, fmt.Errorf("line %d: a scenario cannot run another. Copy its lines in", step.Line)
		case Find(r.session.Options, step.Call.Tool) == nil:
			return nil, fmt.Errorf("line %d: this session has no tool %q. Remove the line, or turn the tool on", step.Line, step.Call.Tool)
		}
	}
	return steps, err
}

// requestRoots fetches the MCP roots before the first step, because a stateless client supplies them by repeating the whole call.
func (c *call) requestRoots(ctx context.Context, steps []script.Step) error {
	namesFile := func(step script.Step) bool {
		return Find(c.session.Options, step.Call.Tool).accepted().namesFile(step.Call.Arguments)
	}
	if c.session.Policy.Files.Roots == nil || !slices.ContainsFunc(steps, namesFile) {
		return nil
	}
	_, err := c.session.Policy.Files.Roots(ctx)
	return err
}

func (r *replay) run(ctx context.Context, step script.Step) Result {
	shell := &Shell{Tab: step.Call.Tab, Diff: step.Call.Diff, Quiet: step.Call.Quiet, OnlyTypes: step.Call.OnlyTypes, WaitForTarget: true, fromMCP: !r.inShell()}
	page, err := strconv.Atoi(shell.Tab)
	isOwn := err == nil && page > 0 && page < 1000 && r.firstPage > 0
	if isOwn {
		page += r.firstPage - 1
		shell.Tab = strconv.Itoa(page)
	}
	closes := isOwn && step.Call.Tool == "close_page"
	closedItself := Result{Text: "The page has closed itself."}
	if closes && !r.has(page) && page <= r.lastPage {
		return closedItself
	}
	arguments, _ := json.Marshal(step.Call.Arguments) // cannot fail
	result := Find(r.session.Options, step.Call.Tool).Call(ctx, Request{Session: r.session, Arguments: arguments, Arrival: r.turns.Join(), Shell: shell})
	if r.firstPage == 0 && step.Call.Tool == "new_page" {
		r.firstPage = r.session.Pages.Selected()
	}
	if isThere := r.has(page); closes && result.IsError && !isThere && ctx.Err() == nil {
		return closedItself
	}
	return result
}

// has reports whether the page is open, and updates lastPage.
func (r *replay) has(page int) (found bool) {
	for _, open := range r.session.Pages.All() {
		r.lastPage, found = max(r.lastPage, open.ID), found || open.ID == page
	}
	return found
}

// quote adds the last step's result, which says where the scenario has left the page.
func (r *replay) quote(result Result) {
	r.header.add("## Last step")
	var quoted lines
	quoted.addBlock(result.Text)
	for _, line := range quoted { // the step's own call has masked it
		r.header.addVerbatim(line.text)
	}
	r.images = result.Images
}
