package main

import (
	"errors"

	"github.com/spf13/cobra"

	"cdmcp-mux/internal/wire"
	"cdmcp-mux/shim"
)

func (a *app) ejectCommand() *cobra.Command {
	return a.sessionOrder(&cobra.Command{Use: "eject SESSION|--all", Short: "Stop an agent, and take over its tabs"}, &wire.Order{Action: wire.Eject})
}

func (a *app) resumeCommand() *cobra.Command {
	order := &wire.Order{Action: wire.Resume}
	cmd := a.sessionOrder(&cobra.Command{Use: "resume SESSION|--all", Short: "Let an agent go on that you ejected, or that waits for you"}, order)
	cmd.Flags().BoolVar(&order.KeepLogins, "keep-login", false, "Save what you signed in to, for later sessions")
	return cmd
}

// sessionOrder makes the command give its order for one session or for all. Without a daemon there are none.
func (a *app) sessionOrder(cmd *cobra.Command, order *wire.Order) *cobra.Command {
	cmd.GroupID, cmd.Args = personGroup, cobra.MaximumNArgs(1)
	cmd.Flags().BoolVar(&order.All, "all", false, "Every session")
	cmd.RunE = a.run(func(in invocation) error {
		if order.All == (len(in.args) == 1) {
			return exit{wire.ExitUsage, errors.New("name a session by its id or name, or give --all. See them with cdmcp-mux status")}
		}
		if !order.All {
			order.Session = in.args[0]
		}
		hello := in.hello(wire.CarryOut)
		hello.Order = *order
		link, err := shim.Dial(hello)
		if errors.Is(err, shim.ErrNoDaemon) && order.All {
			return in.say("There are no sessions.")
		}
		if err != nil {
			return err
		}
		defer link.Close()
		return in.print(await(link))
	})
	return cmd
}
