package main

import (
	"github.com/spf13/cobra"

	"cdmcp-mux/internal/wire"
	"cdmcp-mux/shim"
)

func (a *app) cdpURLCommand() *cobra.Command {
	return &cobra.Command{Use: "cdp-url", Short: "Print a session's own CDP endpoint, for Playwright or Puppeteer", GroupID: pageGroup, Args: cobra.NoArgs,
		RunE: a.run(func(in invocation) error {
			hello := in.shellHello(wire.Control)
			hello.Control = wire.ControlRequest{Action: wire.OpenEndpoint, Session: in.options.Name}
			return in.printOutcome(exchange(shim.Connect(hello)))
		})}
}
