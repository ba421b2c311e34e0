package main

import (
	_ "embed"
	"strings"

	"github.com/spf13/cobra"
)

//go:embed guide.md
var guide string

func (a *app) guideCommand() *cobra.Command {
	return &cobra.Command{Use: "guide", Short: "Print a one-page manual for agents, usable as a SKILL.md", GroupID: pageGroup, Args: cobra.NoArgs,
		RunE: a.run(func(in invocation) error { return in.printText(strings.TrimSpace(guide)) })}
}
