package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Override appends later to earlier, dropping the earlier flags that later sets again. It fails if the result is not a valid command line.
func Override(earlier, later []string) ([]string, error) {
	nameOf := func(argument string) pflag.NormalizedName {
		name, _, _ := strings.Cut(strings.TrimPrefix(argument, "--"), "=")
		return Normalize(nil, strings.TrimPrefix(name, "no-"))
	}
	kept := slices.DeleteFunc(Rewrite(earlier, false), func(old string) bool {
		return strings.HasPrefix(old, "--") && slices.ContainsFunc(later, func(given string) bool { return nameOf(given) == nameOf(old) })
	})
	joined := slices.Concat(kept, later)
	if len(kept) == 0 {
		return joined, nil
	}
	line, err := parseFlags(joined)
	if err == nil {
		_, err = line.Options()
	}
	return joined, err
}

// parseFlags reads a command line that has no command.
func parseFlags(arguments []string) (*CommandLine, error) {
	line := new(CommandLine)
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SetNormalizeFunc(Normalize)
	line.Register(set)
	if err := set.Parse(arguments); err != nil {
		return nil, err
	}
	if set.NArg() > 0 {
		return nil, fmt.Errorf("%q is not a flag", set.Arg(0))
	}
	return line, nil
}
