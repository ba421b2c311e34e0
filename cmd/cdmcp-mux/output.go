package main

import (
	"encoding/json"
	"fmt"
	"os"

	"cdmcp-mux/internal/wire"
)

// print writes a result, and returns its exit code as an error.
func (in invocation) print(result *wire.Result) error {
	switch {
	case in.json:
		printJSON(result)
	case result.IsError:
		fmt.Fprintln(os.Stderr, result.Text)
	default:
		fmt.Println(result.Text)
	}
	if result.ExitCode != 0 {
		return exit{code: result.ExitCode}
	}
	return nil
}

func (in invocation) printOutcome(result *wire.Result, err error) error {
	if err != nil {
		return err
	}
	return in.print(result)
}

// printText prints a result that did not come from the daemon.
func (in invocation) printText(text string) error { return in.print(&wire.Result{Text: text}) }

// printData is like printText, and adds data to the --json output.
func (in invocation) printData(text string, data any) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	return in.print(&wire.Result{Text: text, Data: encoded})
}

// printJSON writes one value on one line.
func printJSON(value any) {
	_ = wire.Write(os.Stdout, value) // a closed pipe ends the process with SIGPIPE
}
