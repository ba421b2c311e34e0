package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/policy/secrets"
	"cdmcp-mux/internal/policy/vault"
	"cdmcp-mux/internal/wire"
)

// listedSecret is all that a command prints about a secret.
type listedSecret struct {
	Name  string   `json:"name"`
	Sites []string `json:"sites"`
	Kind  string   `json:"kind"`
}

// secretCommand works on the file alone, so no value crosses the socket. A daemon reads the file again at its next call.
func (a *app) secretCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "secret", Short: "Store passwords and one-time codes that agents type without seeing them", GroupID: userGroup, Args: cobra.NoArgs, RunE: showHelp}
	cmd.AddCommand(a.setSecretCommand(),
		&cobra.Command{Use: "list", Short: "List the secrets, without values", Args: cobra.NoArgs, RunE: a.run(listSecrets)},
		&cobra.Command{Use: "remove NAME", Short: "Delete a secret", Args: cobra.ExactArgs(1), RunE: a.run(removeSecret)})
	return cmd
}

func (a *app) setSecretCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "set NAME --site HOST", Short: "Store a secret, read from the terminal or stdin", Args: cobra.MinimumNArgs(1)}
	sites := cmd.Flags().StringSlice("site", nil, "Type it only at this `HOST` and its subdomains. Repeatable")
	isSeed := cmd.Flags().Bool("totp", false, "The value is an authenticator's seed or otpauth: URL. Its current code is typed")
	command := cmd.Flags().String("command", "", "Store no value, but run this `COMMAND` each time, and take the first line that it prints")
	timeout := cmd.Flags().Duration("timeout", vault.DefaultTimeout, "The `TIME` that the command may take")
	cmd.RunE = a.run(func(in invocation) error {
		secret, err := vault.New(in.args[0], *sites)
		switch hasCommand := cmd.Flags().Changed("command"); {
		case len(in.args) > 1:
			return exit{wire.ExitUsage, errors.New("secret set takes only a name, because other programs can see arguments. Type the value when asked, or pipe it in. Put a --command in quotes")}
		case err != nil:
			return exit{wire.ExitUsage, err}
		case hasCommand:
			secret.Command = &vault.Command{Line: *command, Path: os.Getenv("PATH"), Seconds: timeout.Seconds()}
		case cmd.Flags().Changed("timeout"):
			return exit{wire.ExitUsage, errors.New("--timeout is for a --command. Add one, or leave it out")}
		default:
			if secret.Value, err = askForValue(secret.Name); err != nil {
				return err
			}
		}
		secret.TOTP = *isSeed
		return storeSecret(in, secret)
	})
	return cmd
}

func askForValue(name string) (string, error) {
	stdin := int(os.Stdin.Fd())
	if !term.IsTerminal(stdin) {
		return vault.ReadValue(os.Stdin)
	}
	fmt.Fprintf(os.Stderr, "Value of %s (not shown): ", name)
	defer fmt.Fprintln(os.Stderr)
	typed, err := term.ReadPassword(stdin)
	return string(typed), err
}

func storeSecret(in invocation, secret vault.Secret) error {
	replaced, err := vault.Set(paths.Secrets(), secret)
	if err != nil {
		return fmt.Errorf("nothing was stored: %w", err)
	}
	done := "Stored"
	if replaced {
		done = "Replaced"
	}
	return in.printData(fmt.Sprintf("%s the secret %s. Agents can type it as %s at %s, subdomains included.", done, secret.Name, secrets.Reference(secret.Name), strings.Join(secret.Sites, ", ")),
		listedSecret{secret.Name, secret.Sites, secret.Kind()})
}

func listSecrets(in invocation) error {
	all, err := vault.Load(paths.Secrets())
	if err != nil {
		return err
	}
	var printed strings.Builder
	listed, table := []listedSecret{}, tabwriter.NewWriter(&printed, 0, 0, 2, ' ', 0)
	for _, s := range all {
		listed = append(listed, listedSecret{s.Name, s.Sites, s.Kind()})
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.Name, strings.Join(s.Sites, ","), s.Kind())
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return in.printData(cmp.Or(strings.TrimSpace(printed.String()), "There are no secrets. Add one with cdmcp-mux secret set NAME --site HOST."), listed)
}

func removeSecret(in invocation) error {
	if err := vault.Remove(paths.Secrets(), in.args[0]); err != nil {
		return err
	}
	return in.printText("Removed the secret " + in.args[0] + ".")
}
