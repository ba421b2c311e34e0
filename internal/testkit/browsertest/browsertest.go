// Package browsertest gives a package's tests one real, headless, offline Chromium.
package browsertest

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"sync"
	"testing"
	"time"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/browser/chrome"
)

var browser *chrome.Process

// Need skips the test under -short. Every helper that hands out a browser calls it.
func Need(t testing.TB) {
	if testing.Short() {
		t.Skip("needs a browser")
	}
}

// Main runs the tests beside CDMCP_MUX_CHROMIUM or an installed browser. Except under -short, a missing one is a failure.
func Main(m *testing.M) {
	if flag.Parse(); testing.Short() {
		m.Run()
	} else if err := runWithBrowser(m); err != nil {
		log.Fatal(err)
	}
}

func runWithBrowser(m *testing.M) error {
	executable, errFind := chrome.Find(os.Getenv("CDMCP_MUX_CHROMIUM"), "stable", os.Getenv("PATH"))
	profile, err := os.MkdirTemp("", "browsertest")
	defer os.RemoveAll(profile)
	if err = errors.Join(errFind, err); err == nil {
		browser, err = chrome.Start(context.Background(), chrome.Command{Executable: executable, Profile: profile, Headless: true, Args: chrome.OfflineArgs})
	}
	if err == nil {
		defer browser.Close()
		m.Run()
	}
	return err
}

// Page opens the URL in a 1280x720 tab and waits for it to load. The tab closes with the test.
func Page(t testing.TB, url string) (*cdp.Session, cdptypes.FrameID) {
	t.Helper()
	Need(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	root := browser.Conn.Root()
	created, err := cdp.Call(ctx, root, target.CreateTarget, target.CreateTargetParams{URL: "about:blank", NewWindow: new(true)})
	require.NoError(t, err)
	t.Cleanup(func() { cdp.Post(root, target.CloseTarget, target.CloseTargetParams(created)) })
	attached, err := cdp.Call(ctx, root, target.AttachToTarget, target.AttachToTargetParams{TargetID: created.TargetID, Flatten: new(true)})
	require.NoError(t, err)

	s := root.Child(attached.SessionID)
	loaded := make(chan struct{})
	markLoaded := sync.OnceFunc(func() { close(loaded) })
	committed := false
	s.Handle(func(event cdp.Event) {
		cdp.On(event, page.FrameNavigated, func(e *page.EventFrameNavigated) { committed = committed || e.Frame.URL != "about:blank" })
		if committed && event.Method == page.LoadEventFired.Method {
			markLoaded()
		}
	})
	require.NoError(t, cdp.All(ctx,
		cdp.Start(s, page.Enable, page.EnableParams{}),
		cdp.Start(s, runtime.Enable, cdptypes.Empty{}),
		cdp.Start(s, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: 1280, Height: 720})))
	navigated, err := cdp.Call(ctx, s, page.Navigate, page.NavigateParams{URL: url})
	require.NoError(t, err)
	require.Empty(t, navigated.ErrorText)
	select {
	case <-loaded:
	case <-ctx.Done():
		require.Fail(t, "the page did not load", url)
	}
	return s, navigated.FrameID
}
