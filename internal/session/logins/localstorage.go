package logins

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/domstorage"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/browser/cdp"
)

// UtilityPageURL is the initial URL of the pages that we open only to access storage. They belong to no session.
const UtilityPageURL = "about:blank#cdmcp-mux-errand"

func localStorageOf(origin string) *domstorage.StorageID {
	return &domstorage.StorageID{SecurityOrigin: origin, IsLocalStorage: true}
}

func (j Jar) readLocalStorage(ctx context.Context, names []string) (origins []Origin, err error) {
	err = j.visit(ctx, names, func(page *cdp.Session, i int) error {
		stored, err := cdp.Call(ctx, page, domstorage.GetDOMStorageItems, domstorage.GetDOMStorageItemsParams{StorageID: localStorageOf(names[i])})
		origin := Origin{Origin: names[i], LocalStorage: []Item{}}
		for _, entry := range stored.Entries {
			origin.LocalStorage = append(origin.LocalStorage, Item{entry[0], entry[1]})
		}
		slices.SortFunc(origin.LocalStorage, func(a, b Item) int { return cmp.Compare(a.Name, b.Name) })
		origins = append(origins, origin)
		return err
	})
	return origins, err
}

func (j Jar) writeLocalStorage(ctx context.Context, origins []Origin) error {
	return j.visit(ctx, State{Origins: origins}.OriginNames(), func(page *cdp.Session, i int) error {
		id := localStorageOf(origins[i].Origin)
		replies := []cdp.Pending{cdp.Start(page, domstorage.Clear, domstorage.ClearParams{StorageID: id})}
		for _, item := range origins[i].LocalStorage {
			replies = append(replies, cdp.Start(page, domstorage.SetDOMStorageItem, domstorage.SetDOMStorageItemParams{StorageID: id, Key: item.Name, Value: item.Value}))
		}
		return cdp.All(ctx, replies...)
	})
}

// visit loads an empty document at each origin, because Chrome exposes localStorage only through a live frame. No request reaches a server.
func (j Jar) visit(ctx context.Context, origins []string, each func(page *cdp.Session, i int) error) error {
	if len(origins) == 0 {
		return nil
	}
	created, err := j.openUtilityPage(ctx)
	if err != nil {
		return err
	}
	defer cdp.Post(j.Browser, target.CloseTarget, target.CloseTargetParams(created))
	attached, err := cdp.Call(ctx, j.Browser, target.AttachToTarget, target.AttachToTargetParams{TargetID: created.TargetID, Flatten: new(true)})
	if err != nil {
		return err
	}
	s := j.Browser.Child(attached.SessionID)
	s.Handle(func(event cdp.Event) {
		cdp.On(event, fetch.RequestPaused, func(e *fetch.EventRequestPaused) {
			cdp.Post(s, fetch.FulfillRequest, fetch.FulfillRequestParams{
				RequestID: e.RequestID, ResponseCode: 200, ResponseHeaders: []*fetch.HeaderEntry{{Name: "Content-Type", Value: "text/html"}}, Body: []byte("<p>"),
			})
		})
	})
	err = cdp.All(ctx,
		cdp.Start(s, network.Enable, network.EnableParams{}),
		cdp.Start(s, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true}),
		cdp.Start(s, fetch.Enable, fetch.EnableParams{}))
	for i := 0; err == nil && i < len(origins); i++ {
		// Chrome delays the commands after a navigation until the document has committed.
		if err = cdp.Do(ctx, s, page.Navigate, page.NavigateParams{URL: origins[i] + "/"}); err == nil {
			err = each(s, i)
		}
		if err == nil { // a round trip, so that the renderer has flushed its changes to the browser
			err = cdp.Do(ctx, s, page.GetFrameTree, cdptypes.Empty{})
		}
		if err != nil {
			err = fmt.Errorf("the localStorage of %s: %w", origins[i], err)
		}
	}
	return err
}

// openUtilityPage ignores the caller's cancellation, or the page would leak.
func (j Jar) openUtilityPage(ctx context.Context) (target.CreateTargetResult, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	params := target.CreateTargetParams{URL: UtilityPageURL, BrowserContextID: j.Context, Hidden: new(true), Background: new(true)}
	created, err := cdp.Call(ctx, j.Browser, target.CreateTarget, params)
	if cdp.Refused(err) { // Chrome cannot create a hidden page while it has no other page
		params.Hidden, params.NewWindow, params.WindowState = nil, new(true), target.WindowStateMinimized
		return cdp.Call(ctx, j.Browser, target.CreateTarget, params)
	}
	return created, err
}
