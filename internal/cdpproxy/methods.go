package cdpproxy

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/browser"
	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/session"
)

// arguments are the parameters that some handler looks at.
type arguments struct {
	TargetID               target.ID                 `json:"targetId"`
	SessionID              target.SessionID          `json:"sessionId"`
	BrowserContextID       cdptypes.BrowserContextID `json:"browserContextId"`
	WindowID               int64                     `json:"windowId"`
	EntryID                int64                     `json:"entryId"`
	Filter                 target.Filter             `json:"filter"`
	Discover               bool                      `json:"discover"`
	AutoAttach             bool                      `json:"autoAttach"`
	WaitForDebuggerOnStart bool                      `json:"waitForDebuggerOnStart"`
	Flatten                bool                      `json:"flatten"`
	URL                    string                    `json:"url"`
	Origin                 string                    `json:"origin"`
	ProxyServer            string                    `json:"proxyServer"`
	Permissions            []string                  `json:"permissions"`
	Permission             struct {
		Name        string `json:"name"`
		Unsanitized bool   `json:"allowWithoutSanitization"`
	} `json:"permission"`
	Files []string `json:"files"`
	Data  struct {
		Files []string `json:"files"`
	} `json:"data"`
	Behavior          string `json:"behavior"`
	DownloadPath      string `json:"downloadPath"`
	EventsEnabled     bool   `json:"eventsEnabled"`
	Handle            string `json:"handle"`
	Size              int    `json:"size"`
	TransferMode      string `json:"transferMode"`
	StreamFormat      string `json:"streamFormat"`
	StreamCompression string `json:"streamCompression"`
}

// handler returns a command's result: nil for an empty one, or answered.
type handler func(*consumer, context.Context, *command) (any, error)

// anywhere are the methods that reach past a page, and are confined to the session on whichever link they come.
var anywhere = map[string]handler{
	"Target.getTargets":            (*consumer).getTargets,
	"Target.getTargetInfo":         (*consumer).getTargetInfo,
	"Target.setDiscoverTargets":    (*consumer).setDiscoverTargets,
	"Target.setAutoAttach":         (*consumer).setAutoAttach,
	"Target.attachToTarget":        (*consumer).attachToTarget,
	"Target.attachToBrowserTarget": (*consumer).attachToBrowserTarget,
	"Target.detachFromTarget":      (*consumer).detachFromTarget,
	"Target.createTarget":          (*consumer).createTarget,
	"Target.closeTarget":           (*consumer).closeTarget,
	"Target.activateTarget":        (*consumer).onOwnPage,
	"Target.getDevToolsTarget":     (*consumer).ignore, // DevTools windows belong to no session
	"Target.getBrowserContexts":    (*consumer).getBrowserContexts,
	"Target.createBrowserContext":  (*consumer).createBrowserContext,
	"Target.disposeBrowserContext": (*consumer).disposeBrowserContext,

	"Browser.getVersion":          (*consumer).forward,
	"Browser.close":               (*consumer).disconnect,
	"Browser.getWindowForTarget":  (*consumer).getWindowForTarget,
	"Browser.getWindowBounds":     (*consumer).onOwnWindow,
	"Browser.setWindowBounds":     (*consumer).onOwnWindow,
	"Browser.setContentsSize":     (*consumer).onOwnWindow,
	"Browser.grantPermissions":    (*consumer).setPermissions,
	"Browser.setPermission":       (*consumer).setPermissions,
	"Browser.resetPermissions":    (*consumer).setPermissions,
	"Browser.setDownloadBehavior": (*consumer).setDownloadBehavior,
	"Browser.cancelDownload":      (*consumer).inOwnContext,

	"Storage.getCookies":   (*consumer).inOwnContext,
	"Storage.setCookies":   (*consumer).inOwnContext,
	"Storage.clearCookies": (*consumer).inOwnContext,

	"SystemInfo.getInfo":              (*consumer).systemInfo,
	"Runtime.runIfWaitingForDebugger": (*consumer).runIfWaiting,
	"Tracing.start":                   (*consumer).startTrace,
}

// onPages are the methods of a page that need a check, and the single ones that are allowed of other domains.
var onPages = map[string]handler{
	"Page.navigate":               (*consumer).navigate,
	"Page.navigateToHistoryEntry": (*consumer).navigateInHistory,
	"Page.close":                  (*consumer).closePage,
	"Page.setDownloadBehavior":    (*consumer).setDownloadBehavior,
	"Network.loadNetworkResource": (*consumer).load,
	"Fetch.continueRequest":       (*consumer).load,
	"DOM.setFileInputFiles":       (*consumer).giveFiles,
	"Input.dispatchDragEvent":     (*consumer).giveFiles,
	"Input.dispatchKeyEvent":      (*consumer).pressKey,
	"IO.read":                     (*consumer).readStream,
	"IO.close":                    (*consumer).closeStream,

	"Tracing.end":                    (*consumer).forward,
	"Tracing.getCategories":          (*consumer).forward,
	"Tracing.recordClockSyncMarker":  (*consumer).forward,
	"Memory.getDOMCounters":          (*consumer).forward,
	"Storage.getUsageAndQuota":       (*consumer).forward,
	"Storage.getStorageKey":          (*consumer).forward,
	"Storage.getStorageKeyForFrame":  (*consumer).forward,
	"Storage.clearDataForOrigin":     (*consumer).forward,
	"Storage.clearDataForStorageKey": (*consumer).forward,
	"Storage.overrideQuotaForOrigin": (*consumer).forward,
}

// pageDomains stay within a page and its context.
var pageDomains = strings.Fields(`Accessibility Animation Audits Autofill CSS CacheStorage Console DOM DOMDebugger DOMSnapshot
	DOMStorage Debugger DeviceAccess DeviceOrientation Emulation EventBreakpoints FedCm Fetch HeapProfiler IO IndexedDB Input
	Inspector LayerTree Log Media Network Overlay Page Performance PerformanceTimeline Preload Profiler Runtime Schema Security
	ServiceWorker WebAudio WebAuthn WebMCP`)

// browserWide are the methods of those domains that do not.
var browserWide = strings.Fields(`Emulation.addScreen Emulation.removeScreen Emulation.updateScreen Emulation.setPrimaryScreen
	Network.continueInterceptedRequest Network.setRequestInterception`)

// contextWide would change the profile for the person and every other session.
var contextWide = strings.Fields(`Storage.clearCookies Storage.clearDataForOrigin Storage.clearDataForStorageKey
	Storage.overrideQuotaForOrigin Network.clearBrowserCookies Network.clearBrowserCache Browser.resetPermissions Page.crash
	DOMStorage.clear IndexedDB.deleteDatabase IndexedDB.clearObjectStore CacheStorage.deleteCache
	ServiceWorker.unregister ServiceWorker.stopWorker ServiceWorker.stopAllWorkers ServiceWorker.setForceUpdateOnPageLoad`)

// sessionsOwn is the emulation that the deep tools would reset, and that holds while they run.
var sessionsOwn = strings.Fields(`Emulation.setCPUThrottlingRate Emulation.setEmulatedMedia Emulation.setGeolocationOverride
	Emulation.clearGeolocationOverride Network.emulateNetworkConditions Network.emulateNetworkConditionsByRule Network.overrideNetworkState`)

// devices is the emulation that only an audit may change, on the CDP session that it attaches for that time.
var devices = strings.Fields(`Emulation.setUserAgentOverride Network.setUserAgentOverride Emulation.setDeviceMetricsOverride
	Emulation.clearDeviceMetricsOverride Emulation.setTouchEmulationEnabled`)

func (c *consumer) dispatch(ctx context.Context, cmd *command) (result any, err error) {
	c.mu.Lock()
	l := c.links[cmd.SessionID]
	c.mu.Unlock()
	if cmd.link = l; l == nil {
		return nil, errNoSession
	}
	if len(cmd.Params) == 0 || cmd.Params.Kind() == 'n' {
		cmd.Params = jsonv2.Value("{}")
	}
	if cmd.Params.Kind() != '{' {
		return nil, errors.New("params must be an object")
	}
	if err := c.checkSites(cmd); err != nil {
		return nil, err
	}
	analyst := c.endpoint.options.Analyst
	if l.inProfile() && slices.Contains(contextWide, cmd.Method) && anywhere[cmd.Method] == nil {
		if analyst { // Lighthouse then audits with a warm cache
			return nil, nil
		}
		return nil, refusedInProfile(cmd)
	}
	if analyst && (slices.Contains(sessionsOwn, cmd.Method) || l.inTab() && slices.Contains(devices, cmd.Method)) {
		return nil, nil
	}
	run := anywhere[cmd.Method]
	if run == nil && l.real != nil {
		run = onPages[cmd.Method]
	}
	if run != nil {
		if cmd.args, err = cdp.Decode[arguments](cmd.Params); err != nil {
			return nil, fmt.Errorf("invalid parameters: %w", err)
		}
		return run(c, ctx, cmd)
	}
	if domain, _, _ := strings.Cut(cmd.Method, "."); l.real != nil && slices.Contains(pageDomains, domain) && !slices.Contains(browserWide, cmd.Method) {
		return c.forward(ctx, cmd)
	}
	return nil, &cdproto.Error{Code: codeNoMethod, Message: fmt.Sprintf("'%.80s' wasn't found: a session's endpoint has only the methods that stay within the session", cmd.Method)}
}

func refusedInProfile(cmd *command) error {
	return fmt.Errorf("%s would change the profile, which the user and other sessions share. Use a new context, or --storage=fork", cmd.Method)
}

func (c *consumer) ignore(context.Context, *command) (any, error) { return nil, nil }

func (c *consumer) disconnect(_ context.Context, cmd *command) (any, error) {
	c.sendAndWait(&message{ID: cmd.ID, SessionID: cmd.SessionID, Result: jsonv2.Value("{}")})
	c.end(errLeft)
	return answered{}, nil
}

// systemInfo leaves out the browser's command line, which may hold a proxy's password.
func (c *consumer) systemInfo(ctx context.Context, cmd *command) (any, error) {
	info, err := cdp.Call(ctx, c.browser, cdptypes.Command[cdptypes.Empty, map[string]jsonv2.Value]{Method: cmd.Method}, cdptypes.Empty{})
	if err == nil {
		info["commandLine"] = encode("")
	}
	return info, err
}

// inOwnContext puts the session's context into a command that would otherwise act on the profile.
func (c *consumer) inOwnContext(ctx context.Context, cmd *command) (any, error) {
	_, id, err := c.contextOf(ctx, cmd)
	everyOrigin := strings.Contains(cmd.Method, "Permission") && cmd.args.Origin == ""
	switch {
	case err != nil:
		return nil, err
	case id != "":
		cmd.set("browserContextId", id)
	case everyOrigin || slices.Contains(contextWide, cmd.Method):
		return nil, refusedInProfile(cmd)
	default:
		cmd.set("browserContextId", nil)
	}
	return c.relay(c.browser, cmd)
}

func (c *consumer) setPermissions(ctx context.Context, cmd *command) (any, error) {
	one := cmd.args.Permission // to Chrome, writing without sanitization is the same permission as reading
	if slices.Contains(cmd.args.Permissions, "clipboardReadWrite") || one.Name == "clipboard-read" || one.Name == "clipboard-write" && one.Unsanitized {
		return nil, errors.New("all sessions share one clipboard, so pages may not read it. Leave that permission out")
	}
	return c.inOwnContext(ctx, cmd)
}

func (c *consumer) getWindowForTarget(ctx context.Context, cmd *command) (any, error) {
	p, err := c.pageOf(ctx, cmd)
	if err != nil {
		return nil, err
	}
	window, err := cdp.Call(ctx, c.browser, browser.GetWindowForTarget, browser.GetWindowForTargetParams{TargetID: p.Tab.Target})
	if err == nil {
		c.windows[int64(window.WindowID)] = p
	}
	return window, err
}

func (c *consumer) onOwnWindow(ctx context.Context, cmd *command) (any, error) {
	p := c.windows[cmd.args.WindowID]
	if p == nil {
		return nil, errors.New("Browser window not found") //nolint:staticcheck // Chrome's words
	}
	if p.Tab.InProfile() && cmd.Method != browser.GetWindowBounds.Method {
		if theirs, err := c.holdsOthersTab(ctx, cmd.args.WindowID); theirs || err != nil {
			return nil, err // the person's window stays as it is, and the viewport is emulated anyway
		}
	}
	return c.relay(c.browser, cmd)
}

// holdsOthersTab reports whether a window has a tab that is not the session's own. A borrowed tab's links open in such a one.
func (c *consumer) holdsOthersTab(ctx context.Context, id int64) (bool, error) {
	all, err := cdp.Call(ctx, c.browser, target.GetTargets, target.GetTargetsParams{Filter: target.Filter{{Type: pageKind}}})
	for _, info := range all.TargetInfos {
		if p := c.known(info.TargetID); p != nil && !p.Borrowed.Load() {
			continue
		}
		window, err := cdp.Call(ctx, c.browser, browser.GetWindowForTarget, browser.GetWindowForTargetParams{TargetID: info.TargetID})
		if err == nil && int64(window.WindowID) == id { // a hidden tab has no window
			return true, nil
		}
	}
	return false, errors.Join(err, ctx.Err())
}

func (c *consumer) navigate(ctx context.Context, cmd *command) (any, error) {
	if err := c.session.Policy.CheckURL(ctx, cmd.args.URL); err != nil {
		return nil, err
	}
	if err := guardFiles(ctx, cmd.link.page, cmd.args.URL); err != nil {
		return nil, err
	}
	return c.forward(ctx, cmd)
}

// navigateInHistory checks the entry, since a tab of the person's may have been anywhere.
func (c *consumer) navigateInHistory(ctx context.Context, cmd *command) (any, error) {
	history, err := cdp.Call(ctx, cmd.link.page.Tab.Session(), page.GetNavigationHistory, cdptypes.Empty{})
	if err != nil {
		return nil, err
	}
	for _, entry := range history.Entries {
		if entry.ID == cmd.args.EntryID {
			cmd.args.URL = entry.URL
			return c.navigate(ctx, cmd)
		}
	}
	return nil, errors.New("No entry with passed id") //nolint:staticcheck // Chrome's words
}

// guardFiles keeps an allowed file from linking to or framing one that is not.
func guardFiles(ctx context.Context, p *session.Page, url string) error {
	if !strings.HasPrefix(strings.ReplaceAll(strings.ToLower(url), "view-source:", ""), "file:") {
		return nil
	}
	return p.Tab.GuardFiles(ctx)
}

func (c *consumer) load(ctx context.Context, cmd *command) (any, error) {
	if cmd.args.URL != "" {
		if err := c.session.Policy.CheckURL(ctx, cmd.args.URL); err != nil {
			return nil, err
		}
	}
	return c.forward(ctx, cmd)
}

func (c *consumer) closePage(ctx context.Context, cmd *command) (any, error) {
	if cmd.link.page.Borrowed.Load() {
		return nil, errBorrowed
	}
	return c.forward(ctx, cmd)
}

// giveFiles passes on only absolute paths, since the browser has another working directory.
func (c *consumer) giveFiles(ctx context.Context, cmd *command) (any, error) {
	for _, path := range slices.Concat(cmd.args.Files, cmd.args.Data.Files) {
		if !filepath.IsAbs(path) || filepath.Clean(path) != path {
			return nil, fmt.Errorf("%s is not a plain absolute path. Resolve it first", path)
		}
		if _, err := c.session.Policy.Files.Existing(ctx, path); err != nil {
			return nil, err
		}
	}
	return c.forward(ctx, cmd)
}
