package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/replay/script"
	"cdmcp-mux/internal/wire"
	"cdmcp-mux/shim"
)

func (a *app) batchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "batch [FILE]", Short: "Run a script of commands, from a file or stdin", GroupID: pageGroup, Args: cobra.MaximumNArgs(1)}
	from := cmd.Flags().Int("from", 1, "Start at this `LINE`")
	cmd.RunE = a.run(func(in invocation) error {
		var source []byte
		var err error
		if len(in.args) == 0 || in.args[0] == "-" {
			source, err = io.ReadAll(files.Text(os.Stdin))
		} else {
			source, err = files.ReadText(in.args[0])
		}
		if err != nil {
			return err
		}
		return runScript(in, string(source), *from)
	})
	return cmd
}

func runScript(in invocation, source string, from int) error {
	steps, err := script.Parse(source, from, os.Environ())
	if err == nil && len(steps) == 0 {
		err = fmt.Errorf("the script has no command from line %d on", from)
	}
	if err != nil {
		return exit{wire.ExitUsage, fmt.Errorf("nothing was run: %w", err)}
	}
	link, err := shim.Connect(in.shellHello(wire.ServeShell))
	if err != nil {
		return err
	}
	defer link.Close()
	for _, step := range steps {
		if !in.json {
			fmt.Printf("%d> %s\n", step.Line, text.Line(step.Source))
		}
		result := send(link, step.Call)
		if result.Line = step.Line; in.print(result) != nil {
			advice := fmt.Sprint("Go on from there with --from ", step.Line)
			if !result.IsError { // the step ran, but its verdict was not the expected one
				advice = fmt.Sprintf("Go on with --from %d, or add --expect %s to the line", step.Line+1, result.Verdict)
			}
			fmt.Fprintf(os.Stderr, "cdmcp-mux: the script stopped at line %d. %s\n", step.Line, advice)
			return exit{code: result.ExitCode}
		}
	}
	return nil
}
