package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"cdmcp-mux/daemon"
	"cdmcp-mux/internal/replay/script"
	"cdmcp-mux/internal/tools"
	"cdmcp-mux/internal/wire"
	"cdmcp-mux/shim"
)

// verbCommands are the commands that call a tool in the shell's session.
func (a *app) verbCommands() (commands []*cobra.Command) {
	for _, verb := range script.Verbs() {
		cmd := &cobra.Command{Use: verb.Usage(), Short: verb.Help, GroupID: pageGroup, RunE: a.run(func(in invocation) error {
			if verb.Name == "call" && len(in.args) == 0 {
				return listTools(in)
			}
			call, err := verb.Call(in.args, in.Flags())
			if err != nil {
				return exit{wire.ExitUsage, err}
			}
			return in.callTool(call)
		})}
		verb.AddFlags(cmd.Flags())
		if verb.Name == "call" {
			cmd.ValidArgsFunction = completeTool
		}
		commands = append(commands, cmd)
	}
	return commands
}

func (a *app) endCommand() *cobra.Command {
	return &cobra.Command{Use: "end", Short: "End this shell's session, and close its tabs", GroupID: pageGroup, Args: cobra.NoArgs,
		RunE: a.run(func(in invocation) error {
			hello := in.shellHello(wire.Control)
			hello.Control.Action = wire.EndShell
			result, err := exchange(shim.Dial(hello))
			if errors.Is(err, shim.ErrNoDaemon) {
				daemon.EndDeadShell(hello.Options.Name)
				return in.printText(daemon.NotRunning(hello.Options.Name, daemon.DiscardCheckpoints(hello.Options.Name)))
			}
			return in.printOutcome(result, err)
		})}
}

// shellHello builds a hello whose session name defaults to the working tree's.
func (in invocation) shellHello(request wire.Request) wire.Hello {
	hello := in.hello(request)
	if hello.Options.Name == "" {
		hello.Options.Name, hello.NamedByTree = treeName(hello.Client.Dir), true
	}
	return hello
}

// treeName derives a session name that is the same anywhere in a checkout, and differs between checkouts with the same folder name.
func treeName(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for top := dir; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			dir = top
			break
		}
	}
	plain := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(filepath.Base(dir)))
	sum := sha256.Sum256([]byte(dir))
	return strings.TrimLeft(fmt.Sprintf("%.40s-%x", plain, sum[:3]), "-")
}

func send(link *shim.Link, call wire.Call) *wire.Result {
	go func() { _ = wire.Write(link, call) }() // a suspended daemon blocks the write; if the daemon is gone, the read fails too
	return await(link)
}

// await prints the daemon's progress messages until the result arrives.
func await(link *shim.Link) (result *wire.Result) {
	err := link.Watch(func() error {
		for {
			answer, err := wire.Read[wire.Answer](link.In)
			if err != nil {
				return errors.New("the session or its daemon ended during this command")
			}
			if result = answer.Result; result != nil {
				return nil
			}
			fmt.Fprintln(os.Stderr, answer.Progress)
		}
	})
	if result == nil {
		return wire.Failed(wire.ExitError, fmt.Errorf("outcome unknown: %w", err))
	}
	return result
}

// control sends a control request to the daemon, starting one if needed, and prints the result.
func (in invocation) control(request wire.ControlRequest) error {
	return in.printOutcome(exchange(shim.Connect(in.controlHello(request))))
}

func (in invocation) controlHello(request wire.ControlRequest) wire.Hello {
	hello := in.hello(wire.Control)
	hello.Control = request
	return hello
}

// exchange takes the results of Connect or Dial, waits for the daemon's answer to the hello, and disconnects.
func exchange(link *shim.Link, err error) (*wire.Result, error) {
	if err != nil {
		return nil, err
	}
	defer link.Close()
	return await(link), nil
}

// callTool makes one call in the shell's session, and prints its result.
func (in invocation) callTool(call wire.Call) error {
	link, err := shim.Connect(in.shellHello(wire.ServeShell))
	if err != nil {
		return err
	}
	defer link.Close()
	return in.print(send(link, call))
}

func listTools(in invocation) error {
	type described struct {
		Name        string        `json:"name"`
		Description string        `json:"description"`
		Schema      *tools.Schema `json:"inputSchema"`
	}
	var all []described
	var lines []string
	for _, tool := range tools.Offered(in.options) {
		schema := tool.Schema(in.options)
		all, lines = append(all, described{tool.Name, tool.Description, schema}), append(lines, tool.Name+": "+tool.Description)
		for _, argument := range schema.Arguments() {
			lines = append(lines, "  "+argument)
		}
	}
	return in.printData(strings.Join(lines, "\n"), all)
}

func completeTool(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		for _, tool := range tools.All() {
			names = append(names, cobra.CompletionWithDesc(tool.Name, tool.Description))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
