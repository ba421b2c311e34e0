package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/chromedp/cdproto/browser"
	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/extensions"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/session"
)

func extensionTools() []*Tool {
	on := needs(config.Extensions)
	return []*Tool{
		{Name: "install_extension", Description: "Load an unpacked extension from a folder.", Needs: on, run: withRoot(installExtension)},
		{Name: "list_extensions", Description: "List the unpacked extensions.", Needs: on, Effect: ReadOnly, run: withRoot(listExtensions)},
		{Name: "reload_extension", Description: "Load an extension's files again.", Needs: on, run: withRoot(reloadExtension)},
		{Name: "trigger_extension_action", Description: "Press an extension's toolbar button on the selected page.",
			Needs: on, Effect: Destructive, run: withRoot(triggerExtension)},
		{Name: "uninstall_extension", Description: "Remove an extension.", Needs: on, Effect: Destructive, run: withRoot(uninstallExtension)},
	}
}

// withRoot is the handler of a tool that needs the browser-level CDP session.
func withRoot[A any](run func(ctx context.Context, c *call, root *cdp.Session, args A) error) handler {
	return handle(func(ctx context.Context, c *call, args A) error {
		root, err := c.session.Contexts.Root(ctx)
		if err != nil {
			return err
		}
		return run(ctx, c, root, args)
	})
}

type extensionFolder struct {
	Path files.Path `json:"path" path:"folder"`
}

type extensionID struct {
	ID string `json:"id"`
}

func loadExtension(ctx context.Context, root *cdp.Session, folder files.Path) (string, error) {
	// Extensions treat a session's browser context as incognito.
	loaded, err := cdp.Call(ctx, root, extensions.LoadUnpacked, extensions.LoadUnpackedParams{Path: folder.String(), EnableInIncognito: new(true)})
	return loaded.ID, err
}

func installExtension(ctx context.Context, c *call, root *cdp.Session, args extensionFolder) error {
	id, err := loadExtension(ctx, root, args.Path)
	if err == nil {
		c.header.add("Extension installed. Id: %s", id)
	}
	return err
}

func listExtensions(ctx context.Context, c *call, root *cdp.Session, _ struct{}) error {
	listed, err := cdp.Call(ctx, root, extensions.GetExtensions, cdptypes.Empty{})
	if err != nil {
		return err
	}
	c.body.add("## Extensions")
	if len(listed.Extensions) == 0 {
		c.body.add("There are none.")
	}
	for _, e := range listed.Extensions {
		state := "Disabled"
		if e.Enabled {
			state = "Enabled"
		}
		c.body.add("id=%s %q v%s %s", e.ID, e.Name, e.Version, state)
	}
	return nil
}

func findExtension(ctx context.Context, root *cdp.Session, id string) (*extensions.ExtensionInfo, error) {
	listed, err := cdp.Call(ctx, root, extensions.GetExtensions, cdptypes.Empty{})
	for _, e := range listed.Extensions {
		if e.ID == id {
			return e, nil
		}
	}
	return nil, cmp.Or(err, fmt.Errorf("there is no extension %q. Call list_extensions", id))
}

func reloadExtension(ctx context.Context, c *call, root *cdp.Session, args extensionID) error {
	e, err := findExtension(ctx, root, args.ID)
	if err != nil {
		return err
	}
	folder, err := c.session.Policy.Files.Resolve(ctx, e.Path) // the path is not an argument, so admit has not checked it, and another session may have installed it
	if err != nil {
		return err
	}
	if _, err = loadExtension(ctx, root, folder); err == nil {
		c.header.add("Extension reloaded.")
	}
	return err
}

func uninstallExtension(ctx context.Context, c *call, root *cdp.Session, args extensionID) error {
	_, err := findExtension(ctx, root, args.ID)
	if err != nil {
		return err
	}
	if err = cdp.Do(ctx, root, extensions.Uninstall, extensions.UninstallParams{ID: args.ID}); err == nil {
		c.header.add("Extension uninstalled. Id: %s", args.ID)
	}
	return err
}

func triggerExtension(ctx context.Context, c *call, root *cdp.Session, args extensionID) error {
	if _, err := findExtension(ctx, root, args.ID); err != nil {
		return err
	}
	page, err := c.session.Pages.Find(ctx, nil)
	if err != nil {
		return err
	}
	if !page.Tab.InProfile() {
		return errors.New("only the profile's own pages have extensions' buttons. Have the user add --storage=shared")
	}
	tab, err := tabTarget(ctx, root, page)
	if err != nil {
		return err
	}
	if err = cdp.Do(ctx, root, extensions.TriggerAction, extensions.TriggerActionParams{ID: args.ID, TargetID: string(tab)}); err == nil {
		c.header.add("Extension action triggered for ID %s", args.ID)
	}
	return err
}

// tabTarget finds a page's tab target by window and URL, since CDP does not link the two.
func tabTarget(ctx context.Context, root *cdp.Session, page *session.Page) (target.ID, error) {
	windowOf := func(id target.ID) browser.WindowID {
		window, _ := cdp.Call(ctx, root, browser.GetWindowForTarget, browser.GetWindowForTargetParams{TargetID: id}) // 0 for a closed target
		return window.WindowID
	}
	own, err := cdp.Call(ctx, root, target.GetTargetInfo, target.GetTargetInfoParams{TargetID: page.Tab.Target})
	if err != nil {
		return "", err
	}
	tabs, err := cdp.Call(ctx, root, target.GetTargets, target.GetTargetsParams{Filter: target.Filter{{Type: "tab"}}})
	for _, tab := range tabs.TargetInfos {
		if tab.URL == own.TargetInfo.URL && windowOf(tab.TargetID) == windowOf(page.Tab.Target) {
			return tab.TargetID, nil
		}
	}
	return "", cmp.Or(err, errors.New("the page is navigating. Try again"))
}
