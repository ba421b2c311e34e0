package session

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/browser"
	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/base/feature"
	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab"
)

// popupTimeout is how long a popup stays paused for a CDP client that wants to set it up first.
const popupTimeout = 2 * time.Second

// CDPClient is a program on the session's CDP endpoint. Its methods may run on the CDP reader, so they must not block.
type CDPClient interface {
	// PagesChanged signals that the session has a new page, or that the set of visible pages may have changed.
	PagesChanged()
	// PausesPopups reports whether the client resumes new pages itself.
	PausesPopups() bool
	// DownloadBegan reports a download. outcome waits for it, and returns its file, or "" if it has failed.
	DownloadBegan(page *Page, e *browser.EventDownloadWillBegin, outcome func(context.Context) string)
}

// CDPClients are the programs that are connected to a session's endpoints.
type CDPClients struct{ connected sync.Map } // of CDPClient, as keys

// Add sends the client the session's events, until remove is called.
func (c *CDPClients) Add(client CDPClient) (remove func()) {
	c.connected.Store(client, nil)
	return func() { c.connected.Delete(client) }
}

func (c *CDPClients) list() (clients []CDPClient) {
	for client := range c.connected.Range {
		clients = append(clients, client.(CDPClient))
	}
	return clients
}

// Wake calls PagesChanged on every client.
func (c *CDPClients) Wake() {
	for _, client := range c.list() {
		client.PagesChanged()
	}
}

// popupPause is the state of a popup that waits for a CDP client.
type popupPause struct {
	mu       sync.Mutex // held while the commands that end the pause are posted, which keeps their order
	paused   bool
	noOpener bool
}

// resume lets a new page run. A popup starts to load at once, so a CDP client gets a moment to set it up.
func (c *browserContext) resume(t *tab.Tab, info *target.Info) {
	s := c.owner()
	if s == nil || info.OpenerID == "" || !c.PausesPages() || !slices.ContainsFunc(s.Clients.list(), CDPClient.PausesPopups) {
		t.Resume()
		return
	}
	pause := feature.Get[popupPause](&t.Features)
	pause.mu.Lock()
	defer pause.mu.Unlock()
	pause.paused, pause.noOpener = true, !info.CanAccessOpener
	time.AfterFunc(popupTimeout, safe.Func(func() {
		pause.mu.Lock()
		defer pause.mu.Unlock()
		pause.paused = false
		t.Resume() // resuming twice does no harm
	}))
}

// ResumePopup ends a popup's pause, once a CDP client has sent its set-up and its own Runtime.runIfWaitingForDebugger.
func (p *Page) ResumePopup() {
	pause := feature.Get[popupPause](&p.Tab.Features)
	pause.mu.Lock()
	defer pause.mu.Unlock()
	if !pause.paused {
		return
	}
	pause.paused = false
	p.Tab.Resume()
	// A popup without an opener gets its renderer only as it loads, and that renderer runs our commands before the client's.
	// Pausing again keeps the page from running until the renderer has also run the client's set-up and resume.
	if pause.noOpener {
		cdp.Post(p.Tab.Session(), page.WaitForDebugger, cdptypes.Empty{})
	}
}
