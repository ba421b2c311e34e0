package main

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"cdmcp-mux/internal/replay/script"
	"cdmcp-mux/internal/wire"
)

func (a *app) loginCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "login [URL]", Short: "Sign in once, in a window, for all later sessions", GroupID: personGroup, Args: cobra.MaximumNArgs(1)}
	from := cmd.Flags().String("from", "", "Save the logins of this `SESSION`, by id or name")
	list := cmd.Flags().Bool("list", false, "List the sites that the profile has logins for")
	imported := cmd.Flags().String("import", "", "Add the logins in this `FILE`, in Playwright's storageState format")
	exported := cmd.Flags().String("export", "", "Write the logins to this `FILE`, in that format")
	cmd.RunE = a.run(func(in invocation) error {
		var orders []wire.Order
		add := func(wanted bool, order wire.Order) {
			if wanted {
				orders = append(orders, order)
			}
		}
		file, err := filepath.Abs(*imported + *exported)
		if err != nil {
			return err
		}
		add(*from != "", wire.Order{Action: wire.SaveLogins, Session: *from})
		add(*list, wire.Order{Action: wire.ListLogins})
		add(*imported != "", wire.Order{Action: wire.ImportLogins, File: file})
		add(*exported != "", wire.Order{Action: wire.ExportLogins, File: file})
		switch {
		case len(orders)+len(in.args) != 1:
			return exit{wire.ExitUsage, errors.New("login takes one of: a URL, --from, --list, --import, --export")}
		case len(orders) == 1:
			return in.order(orders[0])
		}
		return signIn(in, script.WithScheme(in.args[0]))
	})
	return cmd
}

func signIn(in invocation, url string) error {
	link, err := in.sendOrder(wire.Order{Action: wire.SignIn, URL: url})
	if err != nil {
		return err
	}
	defer link.Close()
	go func() {
		if _, err := bufio.NewReader(os.Stdin).ReadString('\n'); err == nil { // without a keyboard, only the window ends it
			_ = link.CloseWrite() // fails if the window has ended it already
		}
	}()
	return in.print(await(link))
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{Use: "logout SITE", Short: "Remove a site's cookies and storage from the profile", GroupID: personGroup, Args: cobra.ExactArgs(1),
		RunE: a.run(func(in invocation) error { return in.order(wire.Order{Action: wire.SignOut, Site: in.args[0]}) })}
}
