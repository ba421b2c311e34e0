package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/chromedp/cdproto/pwa"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/session"
)

func webAppTools() []*Tool {
	on := needs(config.WebApps)
	return []*Tool{
		{Name: "install_pwa", Description: "Install a web app.", Needs: on, run: withRoot(installWebApp)},
		{Name: "launch_pwa", Description: "Open an installed web app as a page.", Needs: on, run: withRoot(launchWebApp)},
		{Name: "get_os_app_state", Description: "Show an installed web app's badge and file handlers.", Needs: on, Effect: ReadOnly, run: withRoot(webAppState)},
		{Name: "uninstall_pwa", Description: "Remove a web app, and close its windows.", Needs: on, Effect: Destructive, run: withRoot(uninstallWebApp)},
	}
}

type webApp struct {
	ManifestID string `json:"manifestId" help:"The manifest's id as a full URL, or else its start_url"`
}

type webAppSource struct {
	webApp
	URL         string `json:"installUrlOrBundleUrl" url:"page" help:"A page that links the manifest, or a signed bundle"`
	DisplayMode string `json:"displayMode,omitempty" enum:"standalone,browser"`
}

func installWebApp(ctx context.Context, c *call, root *cdp.Session, args webAppSource) error {
	if err := cdp.Do(ctx, root, pwa.Install, pwa.InstallParams{ManifestID: args.ManifestID, InstallURLOrBundleURL: args.URL}); err != nil {
		return err
	}
	c.header.add("Installed PWA with manifest ID: %s", args.ManifestID)
	if args.DisplayMode == "" {
		return nil
	}
	err := cdp.Do(ctx, root, pwa.ChangeAppUserSettings, pwa.ChangeAppUserSettingsParams{ManifestID: args.ManifestID, DisplayMode: pwa.DisplayMode(args.DisplayMode)})
	if err == nil {
		c.header.add("Display mode set to: %s", args.DisplayMode)
	}
	return err
}

type webAppLaunch struct {
	webApp
	URL string `json:"url,omitempty" url:"page" help:"Within the app. Default: its start_url"`
}

func launchWebApp(ctx context.Context, c *call, root *cdp.Session, args webAppLaunch) error {
	if c.session.Options.Storage != config.Shared {
		return errors.New("a web app runs in the profile itself. Have the user add --storage=shared")
	}
	before, err := c.session.UserTabs(ctx)
	if err != nil {
		return err
	}
	// Chrome refuses a URL outside the app. It returns a tab target's id, which does not identify the page, so we compare the lists.
	if err := cdp.Do(ctx, root, pwa.Launch, pwa.LaunchParams{ManifestID: args.ManifestID, URL: args.URL}); err != nil {
		return err
	}
	after, err := c.session.UserTabs(ctx)
	if err != nil {
		return err
	}
	for _, opened := range after {
		if slices.ContainsFunc(before, func(old session.UserTab) bool { return old.Target == opened.Target }) {
			continue
		}
		opened.URL = cmp.Or(opened.URL, "about:blank") // it has yet to load
		page, err := c.session.Borrow(ctx, opened)
		if err != nil {
			return err
		}
		page.Borrowed.Store(false) // so that close_page closes it
		c.session.Pages.Select(page.ID)
	}
	c.header.add("Launched PWA with manifest ID: %s", args.ManifestID)
	return c.listPages(ctx)
}

func webAppState(ctx context.Context, c *call, root *cdp.Session, args webApp) error {
	state, err := cdp.Call(ctx, root, pwa.GetOsAppState, pwa.GetOsAppStateParams{ManifestID: args.ManifestID})
	if err != nil {
		return err
	}
	handlers, err := json.Marshal(append([]*pwa.FileHandler{}, state.FileHandlers...))
	c.body.add("OS app state for manifest ID: %s", args.ManifestID)
	c.body.add("Badge count: %d", state.BadgeCount)
	c.body.add("File handlers: %s", handlers)
	return err
}

func uninstallWebApp(ctx context.Context, c *call, root *cdp.Session, args webApp) error {
	if err := cdp.Do(ctx, root, pwa.Uninstall, pwa.UninstallParams{ManifestID: args.ManifestID}); err != nil {
		return err
	}
	c.header.add("Uninstalled PWA with manifest ID: %s", args.ManifestID)
	return c.listPages(ctx)
}
