package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/cli/doctor"
	"cdmcp-mux/internal/wire"
	"cdmcp-mux/shim"
	"cdmcp-mux/upstream"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{Use: "doctor", Short: "Check this machine, and say how to mend what is wrong", GroupID: personGroup, Args: cobra.NoArgs, RunE: a.run(runDoctor)}
}

func runDoctor(in invocation) error {
	patient := doctor.Patient{Options: in.options, Environment: wire.CurrentEnvironment(), Root: "/"}
	patient.Profile = upstream.Request{Launch: in.options.Launch, Client: patient.Environment}.Profile()
	if link, err := shim.Dial(in.hello(wire.ShowStatus)); err == nil {
		patient.Daemon = link.Welcome.Status
		_ = link.Close() // it has said all
	} else if !errors.Is(err, shim.ErrNoDaemon) {
		patient.DialError = err
	}
	return in.printFindings(append(patient.Examine(in.Context()), doctor.Extension(in.options, in.connectedExtensions)))
}

func (in invocation) printFindings(findings []doctor.Finding) error {
	var lines []string
	result := new(wire.Result)
	for _, f := range findings {
		lines = append(lines, text.Line(fmt.Sprintf("%-4s  %-9s  %s", f.State, f.Check, f.Detail)))
		if f.Remedy != "" {
			lines = append(lines, text.Line(strings.Repeat(" ", 17)+f.Remedy))
		}
		if f.State == doctor.Failed {
			result.ExitCode = wire.ExitError
		}
	}
	result.Text = strings.Join(lines, "\n")
	result.Data, _ = json.Marshal(findings) // strings
	return in.print(result)
}
