package main

import (
	"github.com/spf13/cobra"

	"cdmcp-mux/internal/wire"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return invocation{Command: cmd, app: a}.printData("cdmcp-mux "+wire.ProductVersion(), wire.ProductVersion())
	}}
}
