// Command cdmcp-mux lets many AI agents share one Chromium, each with its own tabs, cookies and storage.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/wire"
	"cdmcp-mux/shim"
)

// Exit codes.
const (
	exitError = 1
	exitUsage = 2
)

// exit ends the program with a code of its own. Without an error, all has been said.
type exit struct {
	code int
	err  error
}

func (e exit) Error() string { return fmt.Sprint(e.err) }

func main() {
	root := rootCommand()
	root.SetArgs(config.Rewrite(os.Args[1:]))
	command, err := root.ExecuteC()
	if err == nil {
		return
	}
	ending, ran := errors.AsType[exit](err)
	if !ran { // cobra has refused the command line
		ending = exit{exitUsage, fmt.Errorf("%w. See %s --help", err, command.CommandPath())}
	}
	if ending.err != nil {
		fmt.Fprintln(os.Stderr, "cdmcp-mux:", ending.err)
	}
	os.Exit(ending.code)
}

// app is what every command starts from.
type app struct{ flags config.CommandLine }

// invocation is one run of a command.
type invocation struct {
	*cobra.Command
	args    []string
	options config.Options
}

// run resolves the options for a command, and gives its errors their exit codes.
func (a *app) run(command func(invocation) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		options, err := a.flags.Options()
		if err != nil {
			return exit{exitUsage, err}
		}
		err = command(invocation{cmd, args, options})
		if _, coded := errors.AsType[exit](err); err == nil || coded {
			return err
		}
		return exit{exitError, err}
	}
}

func (in invocation) hello(request wire.Request) wire.Hello {
	return wire.Hello{Request: request, Options: in.options, Client: wire.CurrentEnvironment()}
}

func rootCommand() *cobra.Command {
	a := new(app)
	root := &cobra.Command{
		Use:   "cdmcp-mux",
		Short: "One Chromium for many agents",
		Long: `One Chromium for many agents, each with its own tabs, cookies and storage.

With no command, cdmcp-mux is an MCP server on stdio. Give your client this configuration:

  {"mcpServers": {"chrome": {"command": "cdmcp-mux"}}}`,
		Version:       wire.ProductVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          a.run(runShim),
	}
	root.SetVersionTemplate("cdmcp-mux {{.Version}}\n")
	root.SetGlobalNormalizationFunc(config.Normalize)
	a.flags.Register(root.PersistentFlags())
	root.AddCommand(a.statusCommand(), a.tailCommand(), a.stopCommand(), a.daemonCommand(), versionCommand())
	briefHelp(root)
	return root
}

// briefHelp lists the options under the root command alone, so that they do not bury a command's own flags.
func briefHelp(root *cobra.Command) {
	full := root.UsageFunc()
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		if cmd == root {
			return full(cmd)
		}
		cmd.Printf("Usage:\n  %s\n", cmd.UseLine())
		if cmd.HasAvailableSubCommands() {
			cmd.Println("\nCommands:")
		}
		for _, sub := range cmd.Commands() {
			cmd.Printf("  %-24s %s\n", sub.Use, sub.Short)
		}
		cmd.Printf("\nFlags:\n%s\nThe options in cdmcp-mux --help apply too.\n", cmd.LocalFlags().FlagUsages())
		return nil
	})
}

func runShim(in invocation) error {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return in.Help()
	}
	return shim.Run(os.Stdin, os.Stdout, in.hello(wire.ServeMCP))
}
