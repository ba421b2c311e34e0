package main

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/wire"
	"cdmcp-mux/shim"
)

// openerTimeout is how long to wait for the system's URL opener to fail. Some openers run until the browser quits.
const openerTimeout = 2 * time.Second

func (a *app) dashboardCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "dashboard", Short: "Watch the agents, help one, or stop them", GroupID: userGroup, Args: cobra.NoArgs}
	noOpen := cmd.Flags().Bool("no-open", false, "Only print the address")
	cmd.RunE = a.run(func(in invocation) error {
		result, err := exchange(shim.Connect(in.controlHello(wire.ControlRequest{Action: wire.OpenDashboard})))
		if err != nil {
			return err
		}
		if err := in.print(result); err != nil || *noOpen || !wire.CurrentEnvironment().HasDisplay() {
			return err
		}
		if err := openPrivately(result.Text); err != nil {
			fmt.Fprintf(os.Stderr, "No browser was opened (%v). Paste the address into one.\n", err)
		}
		return nil
	})
	return cmd
}

// openPrivately opens url through a redirect file, because every user of the machine can read a process's arguments.
func openPrivately(url string) error {
	path := filepath.Join(paths.State(), "dashboard.html")
	forward := `<!doctype html><title>cdmcp-mux</title><meta http-equiv="refresh" content="0; url=` + html.EscapeString(url) + `">`
	if err := os.WriteFile(path, []byte(forward), 0o600); err != nil {
		return err
	}
	browser.Stdout, browser.Stderr = nil, nil
	opened := make(chan error, 1)
	go func() { opened <- browser.OpenFile(path) }()
	select {
	case err := <-opened:
		return err
	case <-time.After(openerTimeout):
		return nil
	}
}
