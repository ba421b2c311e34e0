package logins

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/browser/cdp"
)

// UtilityPageURL is the initial URL of the pages that we open only to access storage. They belong to no session.
const UtilityPageURL = "about:blank#cdmcp-mux-errand"

// storageTimeout bounds one read or write of a place's storage, which a page can hold up with a long transaction.
const storageTimeout = 15 * time.Second

//go:embed js/values.js js/databases.js js/utility.js
var scripts embed.FS

// utilityScript defines the global answer; see js/utility.js.
var utilityScript = sync.OnceValue(func() string {
	script := "'use strict';"
	for _, name := range []string{"values", "databases", "utility"} {
		source, _ := scripts.ReadFile("js/" + name + ".js") // embedded
		script += string(source)
	}
	return script
})

// utilityPage shows an empty document at one place after another, because Chrome exposes storage only through a live frame.
// No request of it reaches a server.
type utilityPage struct {
	target  target.ID
	session *cdp.Session
	place   atomic.Pointer[Place] // the CDP reader reads it
}

// utilityRequest is the argument of the script's answer.
type utilityRequest struct {
	Place
	Action  string         `json:"action"` // "read", "write" or "watch"
	Entries []utilityEntry `json:"entries,omitempty"`
	// The limits of a read.
	DatabaseBytes int `json:"databaseBytes,omitempty"`
	OriginBytes   int `json:"originBytes,omitempty"`
}

type utilityEntry struct {
	Kind     kind    `json:"kind"`
	Database string  `json:"database"`
	Store    string  `json:"store"`
	Name     string  `json:"name"`
	Value    *string `json:"value"` // nil to remove it
}

type utilityReply struct {
	Entries   []utilityEntry `json:"entries"`
	Omissions []omission     `json:"omissions"`
	Error     string         `json:"error"`
}

// openUtilityPage opens a page that the caller must close. changed runs on the CDP reader, after watch.
func (j Jar) openUtilityPage(ctx context.Context, changed func()) (*utilityPage, error) {
	created, err := j.createHiddenPage(ctx)
	if err != nil {
		return nil, err
	}
	attached, err := cdp.Call(ctx, j.Browser, target.AttachToTarget, target.AttachToTargetParams{TargetID: created.TargetID, Flatten: new(true)})
	if err != nil {
		cdp.Post(j.Browser, target.CloseTarget, target.CloseTargetParams(created))
		return nil, err
	}
	u := &utilityPage{target: created.TargetID, session: j.Browser.Child(attached.SessionID)}
	u.place.Store(&Place{})
	u.session.Handle(func(event cdp.Event) {
		cdp.On(event, fetch.RequestPaused, u.serve)
		switch event.Method {
		case runtime.BindingCalled.Method, storage.IndexedDBContentUpdated.Method, storage.IndexedDBListUpdated.Method:
			changed()
		}
	})
	err = cdp.All(ctx,
		cdp.Start(u.session, network.Enable, network.EnableParams{}),
		cdp.Start(u.session, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true}),
		cdp.Start(u.session, fetch.Enable, fetch.EnableParams{}))
	if err != nil {
		u.close()
		return nil, err
	}
	return u, nil
}

// createHiddenPage ignores the caller's cancellation, or the page would leak.
func (j Jar) createHiddenPage(ctx context.Context) (target.CreateTargetResult, error) {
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

func (u *utilityPage) close() {
	cdp.Post(u.session.Root(), target.CloseTarget, target.CloseTargetParams{TargetID: u.target})
}

// serve fails a request for any other origin, so that Chrome gives up an upgrade to HTTPS.
func (u *utilityPage) serve(e *fetch.EventRequestPaused) {
	place, origin := u.place.Load(), originOf(e.Request.URL)
	if origin != place.Origin && origin != place.TopLevelSite {
		cdp.Post(u.session, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: network.ErrorReasonConnectionRefused})
		return
	}
	cdp.Post(u.session, fetch.FulfillRequest, fetch.FulfillRequestParams{
		RequestID: e.RequestID, ResponseCode: 200, ResponseHeaders: []*fetch.HeaderEntry{{Name: "Content-Type", Value: "text/html; charset=utf-8"}},
		Body: []byte(`<link rel="icon" href="data:,"><script>` + utilityScript() + "</script>"),
	})
}

// ask goes to the request's place if need be, and has the script answer it.
func (u *utilityPage) ask(ctx context.Context, request utilityRequest) (reply utilityReply, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, storageTimeout, errors.New("the browser did not answer"))
	defer cancel()
	defer func() {
		if err != nil {
			u.place.Store(&Place{})
			err = fmt.Errorf("the storage of %s: %w", request.Origin, err)
		}
	}()
	if place := request.Place; *u.place.Swap(&place) != place {
		// Chrome delays the commands after a navigation until the document has committed.
		if err := cdp.Do(ctx, u.session, page.Navigate, page.NavigateParams{URL: cmp.Or(place.TopLevelSite, place.Origin) + "/"}); err != nil {
			return reply, err
		}
	}
	const loaded = "(globalThis.answer ? Promise.resolve() : new Promise(go => addEventListener('load', go)))"
	answered, err := cdp.Call(ctx, u.session, runtime.Evaluate, runtime.EvaluateParams{
		Expression: loaded + ".then(() => answer(" + encode(request) + "))", AwaitPromise: new(true), ReturnByValue: new(true),
	})
	if err != nil {
		return reply, err
	}
	if answered.ExceptionDetails != nil {
		return reply, errors.New("the browser does not open that address")
	}
	if reply, err = cdp.Decode[utilityReply](answered.Result.Value); err == nil && reply.Error != "" {
		err = errors.New(reply.Error)
	}
	return reply, err
}

// read returns a place's localStorage and IndexedDB, and the names of the databases that it has left out.
func (u *utilityPage) read(ctx context.Context, place Place) (state State, unread map[string]bool, _ error) {
	reply, err := u.ask(ctx, utilityRequest{Place: place, Action: "read", DatabaseBytes: maxDatabaseBytes, OriginBytes: maxOriginBytes})
	state, unread = State{}, map[string]bool{}
	for _, e := range reply.Entries {
		entry := Entry{value: *e.Value}
		if e.Kind == databaseKind {
			entry = decode[database](entry.value).schema()
		}
		state[Key{kind: e.Kind, place: place, database: e.Database, store: e.Store, name: e.Name}] = entry
	}
	for _, o := range reply.Omissions {
		state[o.key(place)] = Entry{}
		unread[o.Database] = unread[o.Database] || o.isOfWholeDatabase()
	}
	return state, unread, err
}

// write applies the changes to a place's localStorage and IndexedDB.
func (u *utilityPage) write(ctx context.Context, place Place, changed changes) error {
	request := utilityRequest{Place: place, Action: "write"}
	for key, c := range changed {
		entry := utilityEntry{Kind: key.kind, Database: key.database, Store: key.store, Name: key.name}
		if c.after != nil {
			entry.Value = &c.after.value
		}
		request.Entries = append(request.Entries, entry)
	}
	if _, err := u.ask(ctx, request); err != nil {
		return err
	}
	return cdp.Do(ctx, u.session, page.GetFrameTree, cdptypes.Empty{}) // a round trip, so that the renderer has flushed its changes to the browser
}

// watch reports every later change that another page makes to the place's storage.
func (u *utilityPage) watch(ctx context.Context, place Place) error {
	if _, err := u.ask(ctx, utilityRequest{Place: place, Action: "watch"}); err != nil {
		return err
	}
	return cdp.All(ctx,
		cdp.Start(u.session, runtime.Enable, cdptypes.Empty{}),
		cdp.Start(u.session, runtime.AddBinding, runtime.AddBindingParams{Name: "storageChanged"}),
		cdp.Start(u.session, storage.TrackIndexedDBForStorageKey, storage.TrackIndexedDBForStorageKeyParams{StorageKey: place.storageKey()}))
}

// clear deletes all that a place has stored, of every kind.
func (u *utilityPage) clear(ctx context.Context, place Place) error {
	return cdp.Do(ctx, u.session, storage.ClearDataForStorageKey, storage.ClearDataForStorageKeyParams{
		StorageKey: place.storageKey(), StorageTypes: "local_storage,indexeddb,cache_storage,service_workers,file_systems,storage_buckets",
	})
}
