package dashboard

import (
	"context"
	"embed"
	"sync"
	"time"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/tab/isolatedworld"
)

const (
	// menuTimeout is short, because a page that the click has navigated does not answer until the navigation commits.
	menuTimeout   = time.Second
	maxFrameDepth = 8
)

var (
	//go:embed js/*.js
	scripts embed.FS
	bundle  = sync.OnceValue(func() string { return isolatedworld.Bundle(scripts) })

	opensMenu = map[string]bool{" ": true, "Enter": true, "F4": true, "Alt+ArrowDown": true, "Alt+ArrowUp": true, "ArrowDown": true, "ArrowUp": true}
)

// offerMenu sends the watcher the options of a <select> that has just opened. Chrome draws them in a separate window, outside the screencast.
func (f *inputForwarder) offerMenu(ctx context.Context, t *tab.Tab) error {
	bounded, cancel := context.WithTimeout(ctx, menuTimeout)
	defer cancel()
	owner := focusedDocument(bounded, t)
	if owner == nil {
		return nil
	}
	open, _ := isolatedworld.Call[*menu](bounded, owner, "openMenu") // on an error, no menu is shown
	if open == nil {
		return nil
	}
	for i, option := range open.Options {
		open.Options[i].Label = f.host.Secrets.Mask(option.Label)
	}
	f.menuOwner = owner
	f.send(update{Menu: open})
	return press(ctx, t, "Escape") // close Chrome's popup, which would swallow the next click
}

func (f *inputForwarder) choose(ctx context.Context, index int) error {
	if f.menuOwner == nil {
		return nil
	}
	_, err := isolatedworld.Call[struct{}](ctx, f.menuOwner, "chooseFromMenu", index)
	return err
}

// focusedDocument follows the focus down through frames. It returns nil if the page does not answer.
func focusedDocument(ctx context.Context, t *tab.Tab) *isolatedworld.World {
	frame := cdptypes.FrameID(t.Target)
	for range maxFrameDepth {
		w := openFrame(ctx, t, frame)
		if w == nil {
			return nil
		}
		element, err := w.Object(ctx, "frameWithFocus")
		if err != nil || element == "" {
			return w
		}
		described, err := cdp.Call(ctx, w.Session, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: element})
		w.Release()
		if err != nil {
			return nil
		}
		frame = described.Node.FrameID
	}
	return nil
}

// openFrame tries each of the tab's CDP sessions, since only the one that hosts the frame accepts.
func openFrame(ctx context.Context, t *tab.Tab, frame cdptypes.FrameID) *isolatedworld.World {
	for _, s := range t.FrameSessions() {
		if w, err := isolatedworld.Open(ctx, s, frame, bundle()); err == nil {
			return w
		}
	}
	return nil
}
