package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"cdmcp-mux/internal/wire"
	"cdmcp-mux/shim"
)

const stopTimeout = 30 * time.Second

func (a *app) stopCommand() *cobra.Command {
	return &cobra.Command{Use: "stop", Short: "Close the browser and end the daemon", GroupID: daemonGroup, Args: cobra.NoArgs, RunE: a.run(runStop)}
}

func (a *app) restartCommand() *cobra.Command {
	return &cobra.Command{Use: "restart", Short: "Replace the daemon with this binary. All agents' tabs close", GroupID: daemonGroup, Args: cobra.NoArgs, RunE: a.run(runRestart)}
}

func runStop(in invocation) error {
	switch err := stopDaemon(in); {
	case errors.Is(err, shim.ErrNoDaemon):
		return in.printText("No daemon is running.")
	case err != nil:
		return err
	}
	return in.printText("The daemon has stopped.")
}

func runRestart(in invocation) error {
	if err := stopDaemon(in); err != nil && !errors.Is(err, shim.ErrNoDaemon) {
		return err
	}
	link, err := shim.Connect(in.hello(wire.ShowStatus))
	if err != nil {
		return err
	}
	defer link.Close()
	if running := link.Welcome.Status.Version; running != wire.ProductVersion() {
		return fmt.Errorf("a client of version %s has started its daemon first. Restart that client, then try again", running)
	}
	return in.printText(fmt.Sprintf("The daemon runs version %s, as process %d.", wire.ProductVersion(), link.Welcome.PID))
}

func stopDaemon(in invocation) error {
	link, err := shim.Dial(in.hello(wire.Stop))
	if err != nil {
		return err
	}
	defer link.Close()
	// The daemon closes the connection once its browsers have exited, and exits shortly after.
	if err := link.SetDeadline(time.Now().Add(stopTimeout)); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, link); errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("the daemon has not stopped within %s. End process %d", stopTimeout, link.Welcome.PID)
	}
	awaitExit(link.Welcome.PID)
	return nil
}

// awaitExit waits only briefly, because a zombie process that is never reaped would appear to run forever.
func awaitExit(pid int) {
	process, err := os.FindProcess(pid)
	for deadline := time.Now().Add(500 * time.Millisecond); err == nil && time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		err = process.Signal(syscall.Signal(0))
	}
}
