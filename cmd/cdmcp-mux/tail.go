package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/cli/tail"
)

func (a *app) tailCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "tail", Short: "Print the end of the daemon's log, one JSON object a line", GroupID: daemonGroup, Args: cobra.NoArgs}
	following := cmd.Flags().BoolP("follow", "f", false, "Keep printing new lines")
	count := cmd.Flags().UintP("lines", "n", 50, "How many lines to start with")
	cmd.RunE = a.run(func(in invocation) error {
		log := tail.File(paths.Log())
		defer log.Close()
		lines, err := log.Lines()
		if errors.Is(err, fs.ErrNotExist) && !*following {
			return fmt.Errorf("there is no log at %s yet. The first client to connect starts it", paths.Log())
		}
		for lines = lines[max(len(lines)-int(*count), 0):]; err == nil || errors.Is(err, fs.ErrNotExist); lines, err = log.Await(in.Context()) {
			for _, line := range lines {
				fmt.Println(line)
			}
			if !*following {
				return nil
			}
		}
		return err
	})
	return cmd
}
