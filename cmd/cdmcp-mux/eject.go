package main

import (
	"errors"

	"github.com/spf13/cobra"

	"cdmcp-mux/internal/wire"
	"cdmcp-mux/shim"
)

func (a *app) ejectCommand() *cobra.Command {
	return a.sessionControl(&cobra.Command{Use: "eject SESSION|--all", Short: "Stop an agent, and take over its tabs"}, &wire.ControlRequest{Action: wire.Eject})
}

func (a *app) resumeCommand() *cobra.Command {
	request := &wire.ControlRequest{Action: wire.Resume}
	cmd := a.sessionControl(&cobra.Command{Use: "resume SESSION|--all", Short: "Resume an agent that you ejected or that is waiting for you"}, request)
	cmd.Flags().BoolVar(&request.KeepLogins, "keep-login", false, "Save what you signed in to, for later sessions")
	return cmd
}

// sessionControl makes cmd send the control request for one session or for all. It never starts a daemon.
func (a *app) sessionControl(cmd *cobra.Command, request *wire.ControlRequest) *cobra.Command {
	cmd.GroupID, cmd.Args = userGroup, cobra.MaximumNArgs(1)
	cmd.Flags().BoolVar(&request.All, "all", false, "Every session")
	cmd.RunE = a.run(func(in invocation) error {
		if request.All == (len(in.args) == 1) {
			return exit{wire.ExitUsage, errors.New("name a session by its id or name, or give --all. See them with cdmcp-mux status")}
		}
		if !request.All {
			request.Session = in.args[0]
		}
		result, err := exchange(shim.Dial(in.controlHello(*request)))
		if errors.Is(err, shim.ErrNoDaemon) && request.All {
			return in.printText("There are no sessions.")
		}
		return in.printOutcome(result, err)
	})
	return cmd
}
