package main

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"cdmcp-mux/internal/replay/script"
	"cdmcp-mux/internal/wire"
	"cdmcp-mux/shim"
)

func (a *app) loginCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "login [URL]", Short: "Sign in once, in a window, for all later sessions", GroupID: userGroup, Args: cobra.MaximumNArgs(1)}
	from := cmd.Flags().String("from", "", "Save the logins that this `SESSION` has changed, by id or name")
	list := cmd.Flags().Bool("list", false, "List the sites that the profile has logins for")
	imported := cmd.Flags().String("import", "", "Add the logins in this `FILE`, in Playwright's storageState format")
	exported := cmd.Flags().String("export", "", "Write the logins to this `FILE`, in that format")
	share := cmd.Flags().String("share", "", "Keep one live login to this `SITE` for the profile and all forks, as it rotates its tokens")
	unshare := cmd.Flags().String("unshare", "", "Give each fork its own copy of the login to this `SITE` again")
	cmd.RunE = a.run(func(in invocation) error {
		var requests []wire.ControlRequest
		add := func(wanted bool, request wire.ControlRequest) {
			if wanted {
				requests = append(requests, request)
			}
		}
		file, err := filepath.Abs(*imported + *exported)
		if err != nil {
			return err
		}
		add(*from != "", wire.ControlRequest{Action: wire.SaveLogins, Session: *from})
		add(*list, wire.ControlRequest{Action: wire.ListLogins})
		add(*imported != "", wire.ControlRequest{Action: wire.ImportLogins, File: file})
		add(*exported != "", wire.ControlRequest{Action: wire.ExportLogins, File: file})
		add(*share != "", wire.ControlRequest{Action: wire.ShareLogin, Site: *share})
		add(*unshare != "", wire.ControlRequest{Action: wire.UnshareLogin, Site: *unshare})
		switch {
		case len(requests)+len(in.args) != 1:
			return exit{wire.ExitUsage, errors.New("login takes one of: a URL, --from, --list, --import, --export, --share, --unshare")}
		case len(requests) == 1:
			return in.control(requests[0])
		}
		return signIn(in, script.WithScheme(in.args[0]))
	})
	return cmd
}

func signIn(in invocation, url string) error {
	link, err := shim.Connect(in.controlHello(wire.ControlRequest{Action: wire.SignIn, URL: url}))
	if err != nil {
		return err
	}
	defer link.Close()
	go func() {
		if _, err := bufio.NewReader(os.Stdin).ReadString('\n'); err == nil { // if stdin is closed, only closing the window ends the sign-in
			_ = link.CloseWrite() // fails if the window was closed first
		}
	}()
	return in.print(await(link))
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{Use: "logout SITE", Short: "Remove a site's cookies and storage from the profile", GroupID: userGroup, Args: cobra.ExactArgs(1),
		RunE: a.run(func(in invocation) error {
			return in.control(wire.ControlRequest{Action: wire.SignOut, Site: in.args[0]})
		})}
}
