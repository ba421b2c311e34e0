package upstream

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/browser"
	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/cdp"
)

// commandTimeout bounds the browser-level commands that make things. They run
// to their end even for a caller that has left, or what they make would have no owner.
const commandTimeout = 30 * time.Second

// Owner receives what happens in a context. Its methods run on the
// connection's reader, and must not block.
type Owner interface {
	// PageOpened hands over a new, paused page, which the owner must resume.
	PageOpened(s *cdp.Session, info *target.Info)
	// Chrome does not say which context a download is in, so every owner hears of each.
	DownloadBegan(e *browser.EventDownloadWillBegin)
	DownloadProgressed(e *browser.EventDownloadProgress)
}

// Context is a BrowserContext: cookies, storage and cache that no other context shares.
type Context struct {
	ID cdptypes.BrowserContextID

	browser *Browser
	owner   Owner
}

// NewContext makes an empty context, whose requests go through the proxy if one is named.
func (b *Browser) NewContext(owner Owner, proxy string) (*Context, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	created, err := cdp.Call(ctx, b.Root(), target.CreateBrowserContext,
		target.CreateBrowserContextParams{DisposeOnDetach: new(true), ProxyServer: proxy})
	if err != nil {
		return nil, err
	}
	c := &Context{ID: created.BrowserContextID, browser: b, owner: owner}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.contexts[c.ID] = c
	return c, nil
}

// NewPage opens a blank page, of which the owner has heard by the time it returns.
// Each gets a window of its own, since Chrome draws only a window's front tab.
func (c *Context) NewPage() (target.ID, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	created, err := cdp.Call(ctx, c.browser.Root(), target.CreateTarget, target.CreateTargetParams{
		URL: "about:blank", BrowserContextID: c.ID, NewWindow: new(true), Background: new(true), Width: 1280, Height: 860,
	})
	return created.TargetID, err
}

// SaveDownloadsIn stores the context's downloads in the folder, each under its GUID.
func (c *Context) SaveDownloadsIn(dir string) {
	cdp.Post(c.browser.Root(), browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllowAndName, BrowserContextID: c.ID, DownloadPath: dir, EventsEnabled: new(true),
	})
}

// Dispose closes the context's pages, asking none for leave, and drops its data.
func (c *Context) Dispose() {
	b := c.browser
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	_ = cdp.Do(ctx, b.Root(), target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: c.ID}) // fails only with the browser
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.contexts, c.ID)
}
