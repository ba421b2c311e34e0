package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"cdmcp-mux/daemon"
	"cdmcp-mux/internal/wire"
)

func (a *app) daemonCommand() *cobra.Command {
	return &cobra.Command{Use: "daemon", Short: "Run the daemon in the foreground", GroupID: daemonGroup, Args: cobra.NoArgs, RunE: a.run(runDaemon)}
}

func runDaemon(in invocation) error {
	ctx, stop := signal.NotifyContext(in.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	err := daemon.Run(ctx, in.options)
	if errors.Is(err, daemon.ErrRunning) {
		return exit{wire.ExitDaemonRunning, err}
	}
	return err
}
