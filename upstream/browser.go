package upstream

import (
	"context"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/browser"
	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/cdp"
	"cdmcp-mux/internal/chrome"
	"cdmcp-mux/internal/wire"
)

var pagesOnly = target.Filter{{Type: "page"}}

// Browser is one run of one browser. A relaunch makes a new Browser.
type Browser struct {
	command chrome.Command
	holders map[*Lease]struct{} // guarded by the pool's mutex

	launched  chan struct{} // process and launchErr are valid once it is closed
	process   *chrome.Process
	launchErr error

	mu       sync.Mutex // guards contexts; nothing is called while it is held
	contexts map[cdptypes.BrowserContextID]*Context
}

func newBrowser(command chrome.Command) *Browser {
	return &Browser{
		command:  command,
		holders:  map[*Lease]struct{}{},
		launched: make(chan struct{}),
		contexts: map[cdptypes.BrowserContextID]*Context{},
	}
}

func (b *Browser) start(ctx context.Context) (err error) {
	if b.process, err = chrome.Start(ctx, b.command); err != nil {
		return err
	}
	b.Root().Handle(b.route)
	// New pages start paused, so that their owner misses nothing that they do.
	err = cdp.Do(ctx, b.Root(), target.SetAutoAttach,
		target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true), Filter: pagesOnly})
	if err != nil {
		b.process.Close()
	}
	return err
}

// Root is the browser's own CDP session, which ends when the browser does.
func (b *Browser) Root() *cdp.Session { return b.process.Conn.Root() }

// Headless reports whether the browser shows no windows.
func (b *Browser) Headless() bool { return b.command.Headless }

func (b *Browser) starting() bool {
	select {
	case <-b.launched:
		return false
	default:
		return true
	}
}

func (b *Browser) ended() bool {
	return !b.starting() && (b.launchErr != nil || b.Root().Err() != nil)
}

func (b *Browser) close() {
	<-b.launched
	if b.launchErr == nil {
		b.process.Close()
	}
}

// route hands each browser-level event to the context that it concerns.
func (b *Browser) route(event cdp.Event) {
	cdp.On(event, target.AttachedToTarget, b.attached)
	cdp.On(event, browser.DownloadWillBegin, func(e *browser.EventDownloadWillBegin) {
		for _, c := range b.allContexts() {
			c.owner.DownloadBegan(e)
		}
	})
	cdp.On(event, browser.DownloadProgress, func(e *browser.EventDownloadProgress) {
		for _, c := range b.allContexts() {
			c.owner.DownloadProgressed(e)
		}
	})
}

func (b *Browser) attached(e *target.EventAttachedToTarget) {
	s := b.Root().Child(e.SessionID)
	b.mu.Lock()
	c := b.contexts[e.TargetInfo.BrowserContextID]
	b.mu.Unlock()
	if c != nil && !strings.HasPrefix(e.TargetInfo.URL, "devtools:") {
		c.owner.PageOpened(s, e.TargetInfo)
		return
	}
	// The person's own page, or DevTools: let it run, and leave it alone.
	cdp.Post(s, runtime.RunIfWaitingForDebugger, cdptypes.Empty{})
	cdp.Post(b.Root(), target.DetachFromTarget, target.DetachFromTargetParams{SessionID: e.SessionID})
}

func (b *Browser) allContexts() (contexts []*Context) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, c := range b.contexts {
		contexts = append(contexts, c)
	}
	return contexts
}

func (b *Browser) status(ctx context.Context) wire.BrowserStatus {
	status := wire.BrowserStatus{State: "starting", Profile: b.command.Profile, Headless: b.command.Headless, Contexts: -1, Tabs: -1}
	if b.starting() || b.launchErr != nil {
		return status
	}
	status.State, status.PID, status.Version = "running", b.process.PID(), b.process.Version
	if listed, err := cdp.Call(ctx, b.Root(), target.GetBrowserContexts, cdptypes.Empty{}); err == nil {
		status.Contexts = len(listed.BrowserContextIDs)
	}
	if listed, err := cdp.Call(ctx, b.Root(), target.GetTargets, target.GetTargetsParams{Filter: pagesOnly}); err == nil {
		status.Tabs = len(listed.TargetInfos)
	}
	return status
}
