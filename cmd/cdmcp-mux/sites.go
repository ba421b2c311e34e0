package main

import (
	"github.com/spf13/cobra"

	"cdmcp-mux/internal/wire"
)

func (a *app) sitesCommand() *cobra.Command {
	list := a.run(func(in invocation) error { return in.control(wire.ControlRequest{Action: wire.ListSites}) })
	decide := func(use, short string, action wire.Action) *cobra.Command {
		return &cobra.Command{Use: use + " HOST", Short: short, Args: cobra.ExactArgs(1),
			RunE: a.run(func(in invocation) error { return in.control(wire.ControlRequest{Action: action, Site: in.args[0]}) })}
	}
	cmd := &cobra.Command{Use: "sites", Short: "Choose which sites agents may use", GroupID: userGroup, Args: cobra.NoArgs, RunE: list}
	cmd.AddCommand(
		decide("allow", "Let agents use a site without asking", wire.AllowSite),
		decide("deny", "Block agents from a site", wire.DenySite),
		decide("forget", "Remove a site's rule", wire.ForgetSite),
		&cobra.Command{Use: "list", Short: "List the rules and the open questions", Args: cobra.NoArgs, RunE: list},
	)
	return cmd
}
