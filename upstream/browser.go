package upstream

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/browser"
	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/browser/chrome"
	"cdmcp-mux/internal/wire"
)

var pagesOnly = target.Filter{{Type: "page"}}

// Browser is one run of a browser that we launch, or one connection to a running one. A relaunch makes a new Browser.
type Browser struct {
	command chrome.Command      // of one that we launch
	remote  *remote             // of one that is running already
	holders map[*Lease]struct{} // guarded by the pool's mutex
	retired atomic.Bool         // it is being closed, so nobody may join

	launched    chan struct{} // the fields below are valid once it is closed
	launchErr   error
	conn        *cdp.Conn
	process     *chrome.Process // nil for a running one
	version     string
	born        time.Time
	earlyDeaths int // of its predecessors, in a row

	mu       sync.Mutex // guards the fields below; nothing is called while it is held
	contexts map[*Context]struct{}
	claims   map[target.ID]*claim
}

func newBrowser() *Browser {
	return &Browser{holders: map[*Lease]struct{}{}, launched: make(chan struct{}), contexts: map[*Context]struct{}{}, claims: map[target.ID]*claim{}}
}

func (b *Browser) start(ctx context.Context) (err error) {
	if b.remote != nil {
		return b.connect(ctx)
	}
	if b.process, err = chrome.Start(ctx, b.command); err != nil {
		return err
	}
	b.conn, b.version = b.process.Conn, b.process.Version
	b.Root().Handle(b.route)
	// New pages start paused, so that their owner misses nothing that they do.
	err = cdp.Do(ctx, b.Root(), target.SetAutoAttach,
		target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true), Filter: pagesOnly})
	if err != nil {
		b.process.Close()
	}
	return err
}

func (b *Browser) keepFocus(log *slog.Logger) {
	if b.command.Headless {
		return
	}
	if err := b.process.KeepFocus(); err != nil {
		log.Warn("the display cannot be watched, so agents' clicks will take its focus", "error", err)
	}
}

func (b *Browser) connect(ctx context.Context) (err error) {
	if b.conn, err = b.remote.dial(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, errors.New("the browser accepted the connection, and does not answer"))
	defer cancel()
	b.Root().Handle(b.route)
	version, err := cdp.Call(ctx, b.Root(), browser.GetVersion, cdptypes.Empty{})
	if b.version = version.Product; err == nil {
		// Attaching automatically would reach into every tab of the person's, and wake those that sleep.
		err = cdp.Do(ctx, b.Root(), target.SetDiscoverTargets, target.SetDiscoverTargetsParams{Discover: true, Filter: pagesOnly})
	}
	if err != nil {
		b.conn.Close()
	}
	return err
}

// Root is the browser's own CDP session, which ends when the browser does.
func (b *Browser) Root() *cdp.Session { return b.conn.Root() }

// Headless reports whether it is known that the browser shows no windows.
func (b *Browser) Headless() bool { return b.command.Headless }

// Profile is the user data folder of a browser that we have launched, and "" for a person's own.
func (b *Browser) Profile() string { return b.command.Profile }

// ExtensionID names the Chrome profile of a browser that is reached through the extension, and is "" for any other.
func (b *Browser) ExtensionID() string {
	if b.remote == nil || b.remote.profile == nil {
		return ""
	}
	return b.remote.profile.About().ID
}

func (b *Browser) starting() bool {
	select {
	case <-b.launched:
		return false
	default:
		return true
	}
}

func (b *Browser) ended() bool {
	return !b.starting() && (b.retired.Load() || b.launchErr != nil || b.Root().Err() != nil)
}

// close ends a browser that we launched, and only leaves any other.
func (b *Browser) close() {
	<-b.launched
	switch {
	case b.launchErr != nil:
	case b.process != nil:
		b.process.Close()
	default:
		b.conn.Close()
	}
}

// route hands each browser-level event to the context that it concerns.
func (b *Browser) route(event cdp.Event) {
	cdp.On(event, target.AttachedToTarget, b.attached)
	cdp.On(event, target.TargetCreated, b.discovered)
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

func (b *Browser) allContexts() (contexts []*Context) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for c := range b.contexts {
		contexts = append(contexts, c)
	}
	return contexts
}

func (b *Browser) status(ctx context.Context) wire.BrowserStatus {
	status := wire.BrowserStatus{State: "starting", Profile: b.command.Profile, Headless: b.command.Headless, Contexts: -1, Tabs: -1}
	if b.remote != nil {
		status.State, status.Endpoint = "connecting", b.remote.name
	}
	if b.starting() || b.launchErr != nil {
		return status
	}
	status.State, status.Version = "running", b.version
	if b.process != nil {
		status.PID = b.process.PID()
	}
	if listed, err := cdp.Call(ctx, b.Root(), target.GetBrowserContexts, cdptypes.Empty{}); err == nil {
		status.Contexts = len(listed.BrowserContextIDs)
	}
	if listed, err := cdp.Call(ctx, b.Root(), target.GetTargets, target.GetTargetsParams{Filter: pagesOnly}); err == nil {
		status.Tabs = len(listed.TargetInfos)
	}
	return status
}
