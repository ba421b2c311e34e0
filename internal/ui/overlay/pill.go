// Package overlay shows a person, in each visible tab of a session, who drives it, and lets them step in.
package overlay

import (
	"context"
	"crypto/rand"
	"embed"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/session"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/tab/isolatedworld"
)

const (
	worldName = "pill of cdmcp-mux"
	// binding exists only in the pill's world.
	binding = "tellDaemon"
	// heartbeat keeps a pill in its page. One that misses a few takes itself out, so none outlives the daemon.
	heartbeat  = time.Second
	maxPresses = 8
)

var (
	//go:embed js/*.js
	scripts embed.FS
	//go:embed pill.css
	styles string

	bundle = sync.OnceValue(func() string { return isolatedworld.Bundle(scripts) })
)

func (p *pill) source() string {
	css, _ := cdp.Encode(styles) // a string always encodes
	return "if (window === top) globalThis.pill = " + bundle() + ".makePill(" + string(css) + ", '" + p.seal + "')"
}

// pill is one tab's.
type pill struct {
	host     *session.Host
	session  *session.Session
	page     *session.Page
	seal     string // starts each letter, and tells it from a real drag
	drawings atomic.Int64

	// world is the unique id of the pill's context in the newest document. A plain id could name a page's own world after a navigation.
	world    atomic.Pointer[string]
	newWorld chan struct{}
	presses  chan press
	problem  atomic.Pointer[string] // why the last press has failed
}

// Wear gives a page its pill, for as long as the session has the page.
func Wear(host *session.Host, s *session.Session, worn *session.Page) {
	p := &pill{
		host: host, session: s, page: worn,
		seal: strings.ToLower(rand.Text()), newWorld: make(chan struct{}, 1), presses: make(chan press, maxPresses),
	}
	target := worn.Tab.Session()
	life, end := context.WithCancel(context.Background())
	defer end()
	defer target.AfterEnd(end)()
	defer worn.Tab.Follow(tab.Follower{Event: p.hear})()
	cdp.Post(target, runtime.AddBinding, runtime.AddBindingParams{Name: binding, ExecutionContextName: worldName})
	cdp.Post(target, page.AddScriptToEvaluateOnNewDocument,
		page.AddScriptToEvaluateOnNewDocumentParams{Source: p.source(), WorldName: worldName, RunImmediately: new(true)})
	safe.Go(func() { p.obey(life) })
	p.keepDrawn(life)
}

// hear runs on the connection's reader.
func (p *pill) hear(from *cdp.Session, event cdp.Event) {
	if from != p.page.Tab.Session() {
		return
	}
	cdp.On(event, runtime.ExecutionContextCreated, func(e *runtime.EventExecutionContextCreated) {
		if e.Context.Name == worldName && string(isolatedworld.FrameOf(e.Context)) == string(p.page.Tab.Target) {
			p.world.Store(&e.Context.UniqueID)
			offer(p.newWorld, struct{}{})
		}
	})
	cdp.On(event, runtime.BindingCalled, func(e *runtime.EventBindingCalled) {
		if pressed, err := cdp.Decode[press]([]byte(e.Payload)); err == nil && e.Name == binding {
			offer(p.presses, pressed)
		}
	})
}

func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}
