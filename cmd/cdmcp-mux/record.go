package main

import (
	"github.com/spf13/cobra"

	"cdmcp-mux/internal/wire"
)

func (a *app) recordCommand() *cobra.Command {
	sub := func(use, short string, action wire.Action, args cobra.PositionalArgs) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: args, RunE: a.run(func(in invocation) error {
			request := wire.ControlRequest{Action: action}
			if len(in.args) > 0 {
				request.Scenario = in.args[0]
			}
			return in.control(request)
		})}
	}
	cmd := &cobra.Command{Use: "record", Short: "Record what you do in your own Chrome, as a scenario", GroupID: userGroup, Args: cobra.NoArgs, RunE: showHelp}
	cmd.AddCommand(
		sub("start [NAME]", "Start recording, in all your tabs", wire.StartRecording, cobra.MaximumNArgs(1)),
		sub("pause", "Leave out what you do next", wire.PauseRecording, cobra.NoArgs),
		sub("resume", "Resume recording", wire.ResumeRecording, cobra.NoArgs),
		sub("stop [NAME]", "Save the recording as a scenario", wire.StopRecording, cobra.MaximumNArgs(1)),
		sub("discard", "End the recording, and keep nothing", wire.DiscardRecording, cobra.NoArgs))
	return cmd
}

// showHelp makes a parent command runnable, so that cobra rejects an unknown subcommand.
func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }
