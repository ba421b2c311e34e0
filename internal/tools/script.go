package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/tab"
)

func scriptTools() []*Tool {
	return []*Tool{
		{Name: "evaluate_script", Description: "Run JavaScript in the page, and return its result as JSON.",
			Needs: needs(config.Debugging, config.JavaScript), Effect: Destructive, page: actLocked, timeout: longTimeout, run: handle(evaluateScript)},
	}
}

type evaluateArguments struct {
	Function         string     `json:"function,omitempty" help:"Such as () => document.title, or async el => el.innerText"`
	Args             []string   `json:"args,omitempty" element:"other" help:"uids, passed as elements"`
	SourcePath       files.Path `json:"sourcePath,omitzero" path:"read" help:"A file to run instead"`
	Format           string     `json:"format,omitempty" enum:"function,script"`
	FilePath         files.Path `json:"filePath,omitzero" path:"write" help:"Save the result here"`
	DialogAction     string     `json:"dialogAction,omitempty" secret:"answer" help:"accept (default), dismiss, or a prompt's answer"`
	WaitForStableDOM *bool      `json:"waitForStableDom,omitempty"`
}

// textExtensions name the files that get a string result as it is, rather than as JSON.
var textExtensions = strings.Fields(".txt .csv .tsv .md .html .xml .svg .log")

func (args *evaluateArguments) prepare(config.Options) error {
	switch {
	case (args.Function == "") == args.SourcePath.IsZero():
		return invalid("function", "or sourcePath is required, and not both")
	case args.Format == "script" && len(args.Args) > 0:
		return invalid("args", `cannot go with format "script"`)
	}
	if !slices.Contains(textExtensions, strings.ToLower(args.FilePath.Extension())) {
		args.FilePath = args.FilePath.WithExtension(".json")
	}
	return nil
}

func evaluateScript(ctx context.Context, c *call, args evaluateArguments) error {
	c.omitEmulation = true
	script := tab.Script{
		Source: args.Function, IsFunction: args.Format != "script", Args: args.Args,
		Dialogs: tab.Answer{Accept: args.DialogAction != "dismiss"}, Settle: args.WaitForStableDOM == nil || *args.WaitForStableDOM,
	}
	if answer := cmp.Or(args.DialogAction, "accept"); answer != "accept" && answer != "dismiss" {
		script.Dialogs.Text = &answer
	}
	if !args.SourcePath.IsZero() {
		source, err := args.SourcePath.ReadText()
		if err != nil {
			return err
		}
		script.Source = string(source)
	}
	if strings.TrimSpace(script.Source) == "" {
		return errors.New("the script is empty. Give it some code")
	}
	value, outcome, err := c.evaluate(ctx, script)
	if err != nil {
		return err
	}
	defer c.reportEvents(outcome)
	if inline := text.Line(value); args.FilePath.IsZero() && len(inline) <= snapshotPart {
		if c.isQuiet() {
			c.header.addVerbatim("  " + inline)
		} else {
			c.header.addVerbatim("Script ran on page and returned:", "```json", inline, "```")
		}
		return nil
	}
	path := cmp.Or(args.FilePath, c.session.ScratchFile("value", ".json"))
	if plain := ""; slices.Contains(textExtensions, strings.ToLower(path.Extension())) && strings.HasPrefix(value, `"`) && json.Unmarshal([]byte(value), &plain) == nil {
		value = plain
	}
	if err := c.saveText(path, value); err != nil {
		return err
	}
	c.header.add("Script ran on page. Its result, %s, is saved to %s.", text.Count(len(value), "byte"), path)
	return nil
}

// evaluate fails if the script was interrupted before it returned.
func (c *call) evaluate(ctx context.Context, script tab.Script) (string, *tab.Outcome, error) {
	value, outcome, err := c.tab.Evaluate(ctx, script)
	if err == nil && value == "" {
		c.reportEvents(outcome)
		err = errors.New("the script started, and has no result: its page navigated, closed or stopped at a dialog first")
	}
	return value, outcome, err
}
