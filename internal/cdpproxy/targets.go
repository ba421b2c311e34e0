package cdpproxy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/session"
)

// The first two are Chrome's messages for unknown ids. Another session's ids get the same.
var (
	errNoTarget = errors.New("No target with given id found") //nolint:staticcheck // clients match it
	errNoChild  = errors.New("No session with given id")      //nolint:staticcheck // clients match it
	errNotFlat  = errors.New("this endpoint has only flat sessions. Pass flatten: true")
	errBorrowed = errors.New("that tab is the user's own, so it cannot be closed. Leave it open")
)

// pageOf returns the page for the command's targetId, which may name the page, its tab, a frame or a worker. The default is the proxy session's page.
func (c *client) pageOf(ctx context.Context, cmd *command) (*session.Page, error) {
	id := cmd.args.TargetID
	if id == "" && cmd.proxySession.page != nil {
		return cmd.proxySession.page, nil
	}
	c.syncPages(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	if p := c.pages[target.ID(strings.TrimPrefix(string(id), tabPrefix))]; p != nil {
		return p.Page, nil
	}
	for _, ps := range c.proxySessions {
		if ps.target == id && ps.page != nil {
			return ps.page, nil
		}
	}
	return nil, errNoTarget
}

// listed describes the targets that pass the filter, oldest first. The caller holds c.mu.
func (c *client) listed(filter target.Filter) []*target.Info {
	infos := []*target.Info{browserInfo}
	for _, p := range slices.SortedFunc(maps.Values(c.pages), func(a, b *knownPage) int { return a.ID - b.ID }) {
		infos = append(infos, p.infos()...)
	}
	return slices.DeleteFunc(infos, func(info *target.Info) bool { return !matches(filter, info.Type) })
}

func (c *client) getTargets(ctx context.Context, cmd *command) (any, error) {
	c.syncPages(ctx)
	c.mu.Lock()
	infos := c.listed(orDefault(cmd.args.Filter))
	c.mu.Unlock()
	for i, info := range infos { // Chrome sends no event for each change of a title
		if info.Type != pageKind {
			continue
		}
		if fresh, err := cdp.Call(ctx, c.browser, target.GetTargetInfo, target.GetTargetInfoParams{TargetID: info.TargetID}); err == nil {
			infos[i] = fresh.TargetInfo
		}
	}
	return map[string]any{"targetInfos": infos}, nil
}

func (c *client) getTargetInfo(ctx context.Context, cmd *command) (any, error) {
	if cmd.args.TargetID == "" {
		cmd.args.TargetID = cmd.proxySession.target
	}
	if info := c.syntheticTarget(cmd.args.TargetID); info != nil {
		return target.GetTargetInfoResult{TargetInfo: info}, nil
	}
	if _, err := c.pageOf(ctx, cmd); err != nil {
		return nil, err
	}
	cmd.set("targetId", cmd.args.TargetID)
	return c.relay(c.browser, cmd)
}

func (c *client) setDiscoverTargets(ctx context.Context, cmd *command) (any, error) {
	c.syncPages(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	ps, before := cmd.proxySession, cmd.proxySession.discoverFilter
	if ps.discoverFilter = nil; cmd.args.Discover {
		ps.discoverFilter = orDefault(cmd.args.Filter)
	}
	for _, info := range c.listed(ps.discoverFilter) {
		if !matches(before, info.Type) {
			c.emit(ps, target.TargetCreated.Method, target.EventTargetCreated{TargetInfo: info})
		}
	}
	return nil, nil
}

func (c *client) setAutoAttach(ctx context.Context, cmd *command) (any, error) {
	ps, args := cmd.proxySession, cmd.args
	if args.AutoAttach && !args.Flatten {
		return nil, errNotFlat
	}
	if ps.real != nil {
		if args.AutoAttach && ps.inProfile() { // these workers also serve others' tabs, which pausing them would block
			cmd.set("filter", append(target.Filter{{Type: "service_worker", Exclude: true}, {Type: "shared_worker", Exclude: true}}, orDefault(args.Filter)...))
		}
		return c.forward(ctx, cmd)
	}
	c.mu.Lock()
	if ps.attachFilter, ps.waitForDebugger = nil, args.AutoAttach && args.WaitForDebuggerOnStart; args.AutoAttach {
		ps.attachFilter = orDefault(args.Filter)
	} else {
		c.detachAll(func(child *proxySession) bool { return child.parent == ps && ps.autoAttached[child.target] })
	}
	if !args.AutoAttach || ps.autoAttached == nil {
		ps.autoAttached = map[target.ID]bool{}
	}
	if ps == c.root {
		c.pauses.Store(ps.waitForDebugger && !c.endpoint.options.ForAnalysis)
	}
	c.mu.Unlock()
	c.syncPages(ctx)
	return nil, nil
}

func (c *client) attachToTarget(ctx context.Context, cmd *command) (result any, err error) {
	a := attachment{target: cmd.args.TargetID, parent: cmd.proxySession}
	if a.target != browserInfo.TargetID {
		if a.page, err = c.pageOf(ctx, cmd); err != nil || a.target == "" {
			return nil, errNoTarget
		}
	}
	if !cmd.args.Flatten {
		return nil, errNotFlat
	}
	id, err := c.attachTo(ctx, a)
	return target.AttachToTargetResult{SessionID: id}, err
}

func (c *client) attachToBrowserTarget(_ context.Context, cmd *command) (any, error) {
	id, err := c.attachSynthetic(cmd.proxySession, browserInfo, nil)
	return target.AttachToTargetResult{SessionID: id}, err
}

func (c *client) detachFromTarget(_ context.Context, cmd *command) (any, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	gone := c.proxySessions[cmd.args.SessionID]
	if gone == nil || gone == c.root {
		return nil, errNoChild
	}
	c.detachAll(func(ps *proxySession) bool { return ps == gone })
	return nil, nil
}

// runIfWaiting also resumes a popup that the session has kept paused for its CDP clients.
func (c *client) runIfWaiting(ctx context.Context, cmd *command) (any, error) {
	if cmd.proxySession.real == nil {
		return nil, nil
	}
	if cmd.proxySession.kind == pageKind && !c.endpoint.options.ForAnalysis {
		cmd.then = cmd.proxySession.page.Tab.Resume
		defer cmd.proxySession.page.ResumePopup()
	}
	return c.forward(ctx, cmd)
}

func (c *client) createTarget(ctx context.Context, cmd *command) (any, error) {
	name, _, err := c.contextOf(ctx, cmd)
	if err != nil {
		return nil, err
	}
	url := cmd.args.URL
	blank := url == "" || url == "about:blank"
	if !blank {
		if err := c.session.Policy.CheckURL(ctx, url); err != nil {
			return nil, err
		}
	}
	created, err := c.session.Pages.New(ctx, name)
	if err != nil {
		return nil, err
	}
	c.syncPages(ctx) // clients expect to be attached by the time of the reply
	if !blank {
		if err := guardFiles(ctx, created, url); err != nil {
			return nil, err
		}
		cdp.Post(created.Tab.Session(), page.Navigate, page.NavigateParams{URL: url})
	}
	return target.CreateTargetResult{TargetID: created.Tab.Target}, nil
}

func (c *client) closeTarget(ctx context.Context, cmd *command) (any, error) {
	p, err := c.pageOf(ctx, cmd)
	switch {
	case err != nil:
		return nil, err
	case p.Borrowed.Load():
		return nil, errBorrowed
	case cmd.args.TargetID == TabID(p.Tab.Target):
		cmd.set("targetId", p.Tab.Target)
	}
	return c.relay(c.browser, cmd)
}

// onOwnPage forwards a browser-level command if its target is one of the session's pages.
func (c *client) onOwnPage(ctx context.Context, cmd *command) (any, error) {
	p, err := c.pageOf(ctx, cmd)
	if err != nil {
		return nil, err
	}
	cmd.set("targetId", p.Tab.Target)
	return c.relay(c.browser, cmd)
}

// contextOf returns the name and id of the context that a command names, or else of its page's, or else of the main one.
func (c *client) contextOf(ctx context.Context, cmd *command) (string, cdptypes.BrowserContextID, error) {
	id := cmd.args.BrowserContextID
	if p := cmd.proxySession.page; id == "" && p != nil {
		return p.ContextName, p.Tab.ContextID, nil
	}
	contexts, err := c.session.Contexts.IDs(ctx)
	if err != nil || id == "" {
		return session.MainContext, contexts[session.MainContext], err
	}
	for name, own := range contexts {
		if own == id {
			return name, id, nil
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.pages { // Chrome describes the profile's pages with an id that commands do not take
		if p.info.BrowserContextID == id && p.Tab.InProfile() {
			return session.MainContext, "", nil
		}
	}
	return "", "", errors.New("Failed to find browser context for id " + string(id))
}

func (c *client) getBrowserContexts(ctx context.Context, _ *command) (any, error) {
	contexts, err := c.session.Contexts.IDs(ctx)
	main := contexts[session.MainContext]
	delete(contexts, session.MainContext)
	return struct {
		IDs  []cdptypes.BrowserContextID `json:"browserContextIds"`
		Main cdptypes.BrowserContextID   `json:"defaultBrowserContextId,omitzero"`
	}{slices.AppendSeq([]cdptypes.BrowserContextID{}, maps.Values(contexts)), main}, err
}

// createBrowserContext ignores disposeOnDetach, so that an agent can look at what a test has left.
func (c *client) createBrowserContext(ctx context.Context, cmd *command) (any, error) {
	if cmd.args.ProxyServer != "" {
		return nil, errors.New("a context has its session's proxy. Start the session with --proxyServer")
	}
	id, err := c.session.Contexts.New(ctx)
	return target.CreateBrowserContextResult{BrowserContextID: id}, err
}

func (c *client) disposeBrowserContext(ctx context.Context, cmd *command) (any, error) {
	name, _, err := c.contextOf(ctx, cmd)
	if err != nil {
		return nil, err
	}
	if name == session.MainContext {
		return nil, errors.New("the default context ends with its session. Close its pages instead")
	}
	err = c.session.Contexts.Dispose(ctx, name)
	c.syncPages(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.downloads, name)
	return nil, err
}
