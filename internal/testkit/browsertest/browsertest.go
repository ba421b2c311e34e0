// Package browsertest gives a package's tests one real, headless, offline Chromium.
package browsertest

import (
	"context"
	"fmt"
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

// Executable finds the browser to test with: CDMCP_MUX_CHROMIUM, or an installed one.
func Executable() (string, error) {
	return chrome.Find(os.Getenv("CDMCP_MUX_CHROMIUM"), "stable", os.Getenv("PATH"))
}

// Main runs the tests beside a browser and exits. A missing browser is a failure.
func Main(m *testing.M) {
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M) (int, error) {
	executable, err := Executable()
	if err != nil {
		return 0, err
	}
	profile, err := os.MkdirTemp("", "browsertest")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(profile)
	browser, err = chrome.Start(context.Background(), chrome.Command{Executable: executable, Profile: profile, Headless: true, Args: chrome.OfflineArgs})
	if err != nil {
		return 0, err
	}
	defer browser.Close()
	return m.Run(), nil
}

// Page opens the URL in a 1280x720 tab and waits for it to load. The tab closes with the test.
func Page(t testing.TB, url string) (*cdp.Session, cdptypes.FrameID) {
	t.Helper()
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
