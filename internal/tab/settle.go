package tab

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	cdptypes "github.com/chromedp/cdproto/cdp"

	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab/isolatedworld"
)

// Timeouts for an action's effects. Each wait ends as soon as the work is done.
const (
	workTimeout       = 3 * time.Second        // requests, timers, frames' navigations, popups, downloads
	remoteTimeout     = 500 * time.Millisecond // frames in other processes, to which the action may have sent a message
	parseCheckTimeout = time.Second            // the answer of a document that is still loading
	startUpTimeout    = time.Second            // what a new document starts after it has loaded
	navigationTimeout = 10 * time.Second       // the main frame's, up to its load event
)

// Report is what the page's documents saw of an action. It mirrors ActionReport in watch.js.
type Report struct {
	DOM         bool   `json:"dom"`
	Undone      bool   `json:"undone"`
	Mode        string `json:"mode"`
	Value       bool   `json:"value"`
	Scrolled    bool   `json:"scrolled"`
	Selection   bool   `json:"selection"`
	Media       bool   `json:"media"`
	Copied      bool   `json:"copied"`
	Download    bool   `json:"download"`
	Requested   bool   `json:"requested"`
	Requesting  bool   `json:"requesting"`
	Slipped     bool   `json:"slipped"`
	Displaced   bool   `json:"displaced"`
	Undelivered bool   `json:"undelivered"`
	Announced   string `json:"announced"` // quoted
	OtherApp    string `json:"otherApp"`  // a URL scheme
	Prompt      string `json:"prompt"`    // see PROMPTS in js/prompts.js
	Look        string `json:"look"`
	LeftField   string `json:"leftField"` // the field that changed as it lost the focus, and its value
	Focus       string `json:"focus"`
	Invalid     string `json:"invalid"`
	Intercepted string `json:"intercepted"`
	Field       *Field `json:"field"`
	Wall        Wall   `json:"wall"`
}

// Field is what a field holds after it was filled.
type Field struct {
	Matches bool   `json:"matches"`
	Holds   string `json:"holds"` // quoted; for a password, its length
}

// Wall is a login, CAPTCHA or block page that keeps the agent from continuing.
type Wall struct {
	Kind string `json:"kind"` // "login", "second factor", "captcha", "block", or "" for none
	// Still means that the action began at the same kind of wall, and submitted its form or navigated.
	Still bool `json:"still"`
}

func (r *Report) add(other Report) {
	*r = Report{
		DOM: r.DOM || other.DOM, Value: r.Value || other.Value, Scrolled: r.Scrolled || other.Scrolled,
		Selection: r.Selection || other.Selection, Media: r.Media || other.Media, Copied: r.Copied || other.Copied,
		Download: r.Download || other.Download, Requested: r.Requested || other.Requested, Requesting: r.Requesting || other.Requesting,
		Displaced: r.Displaced || other.Displaced, Undone: r.Undone || other.Undone, Mode: cmp.Or(r.Mode, other.Mode),
		Prompt: cmp.Or(r.Prompt, other.Prompt), LeftField: cmp.Or(r.LeftField, other.LeftField),
		Slipped: r.Slipped || other.Slipped, Undelivered: r.Undelivered || other.Undelivered, Announced: cmp.Or(r.Announced, other.Announced), OtherApp: cmp.Or(r.OtherApp, other.OtherApp),
		Look: cmp.Or(r.Look, other.Look), Focus: cmp.Or(r.Focus, other.Focus), Invalid: cmp.Or(r.Invalid, other.Invalid), Intercepted: cmp.Or(r.Intercepted, other.Intercepted),
		Field: cmp.Or(other.Field, r.Field), Wall: cmp.Or(other.Wall, r.Wall),
	}
}

var errDownloadFailed = errors.New("the download failed, and no file was saved. Check its address, and that the session is signed in")

// errWaitTimeout ends a wait that is allowed to time out. The outcome then says what is still in progress.
var errWaitTimeout = errors.New("waited long enough")

// within runs wait for at most the timeout. Reaching the timeout is not an error.
func within(ctx context.Context, timeout time.Duration, wait func(context.Context) error) error {
	bounded, cancel := context.WithTimeoutCause(ctx, timeout, errWaitTimeout)
	defer cancel()
	if err := wait(bounded); !errors.Is(err, errWaitTimeout) {
		return err
	}
	return context.Cause(ctx) // the timeout may be that of an enclosing within
}

// settle waits for the action's effects: work in its documents, the scripts and navigations that this triggers, and their effects in turn.
func (a *action) settle(ctx context.Context) error {
	t := a.tab
	stretch := t.Emulation().Stretch
	err := within(ctx, stretch(navigationTimeout), func(ctx context.Context) error {
		if err := a.settleDocuments(ctx, a.watched, stretch(workTimeout)); err != nil {
			return err
		}
		if a.recheck && a.report == (Report{Look: a.report.Look, Undone: a.report.Undone}) && !read(t, a.hasVisibleEffect) {
			a.askRemote(ctx)
		}
		return a.settleNavigations(ctx)
	})
	if err != nil {
		return err
	}
	if read(t, func() bool { return t.main.loading }) {
		a.checkParsed(ctx)
	}
	a.compareWalls(ctx)
	return within(ctx, stretch(workTimeout), a.awaitPopupsAndDownloads)
}

// checkParsed reports whether a new main document that is still loading has been parsed. It also reads the document's Wall.
func (a *action) checkParsed(ctx context.Context) bool {
	t := a.tab
	// Chrome holds back every command to a page whose navigation is pending.
	if read(t, func() bool { return t.main.loader == a.loader || t.main.pending != "" }) {
		return false
	}
	a.report.Wall, a.report.Field = Wall{}, nil
	ctx, cancel := context.WithTimeout(ctx, t.Emulation().Stretch(parseCheckTimeout))
	defer cancel()
	doc, err := t.document(ctx, t.main)
	if err != nil {
		return false
	}
	if parsed, err := isolatedworld.Call[bool](ctx, doc.world, "isParsed"); err != nil || !parsed {
		return false
	}
	if report, err := isolatedworld.Call[Report](ctx, doc.world, "settle", settleRequest{Timeout: 1}); err == nil {
		a.report.Wall = report.Wall
	}
	return true
}

// compareWalls notes whether a new document has the same wall as the one in which the action began.
func (a *action) compareWalls(ctx context.Context) {
	if a.report.Wall.Kind == "" || read(a.tab, func() bool { return a.tab.main.loader == a.loader }) {
		return
	}
	if a.wallReply != nil {
		a.wallBefore, _ = a.wallReply.Wait(ctx) // on an error, assume that there was none
		a.wallReply = nil
	}
	a.report.Wall.Still = a.wallBefore == a.report.Wall.Kind
}

type settleRequest struct {
	Timeout int64 `json:"timeout"`
	Recheck bool  `json:"recheck"`
}

// askRemote adds the reports of the out-of-process documents that answer in time.
func (a *action) askRemote(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*remoteTimeout)
	defer cancel()
	var replies []*isolatedworld.Reply[Report]
	for _, doc := range a.remote {
		replies = append(replies, isolatedworld.Start[Report](doc.world, "settle", settleRequest{remoteTimeout.Milliseconds(), true}))
	}
	for _, reply := range replies {
		if report, err := reply.Wait(ctx); err == nil {
			a.report.add(report)
		}
	}
}

func (a *action) settleDocuments(ctx context.Context, docs []*document, timeout time.Duration) error {
	t := a.tab
	deadline := time.Now().Add(timeout)
	for {
		a.report.Requesting = false
		for _, doc := range docs {
			request := settleRequest{max(time.Until(deadline).Milliseconds(), 1), a.recheck && doc == docs[0] && !read(t, a.hasVisibleEffect)}
			report, err := isolatedworld.Call[Report](ctx, doc.world, "settle", request)
			if err != nil && !isolatedworld.Gone(err) {
				return err
			}
			// A javascript: URL replaces a document without a navigation. The only sign is the new document's preloaded world.
			report.DOM = report.DOM || err != nil && read(t, func() bool { return doc.frame.doc == doc && doc.frame.preloaded != nil })
			a.report.add(report)
		}
		if !t.Log.LoadingCode(a.mark) || time.Now().After(deadline) || read(t, t.main.navigating) {
			return nil
		}
		err := within(ctx, time.Until(deadline), func(ctx context.Context) error {
			return t.await(ctx, func() bool { return !t.Log.LoadingCode(a.mark) })
		})
		if err != nil {
			return err
		}
	}
}

func (a *action) hasVisibleEffect() bool {
	return len(a.navigations)+len(a.popupsExpected)+len(a.answered) > 0 || a.chooser != nil
}

// settleNavigations waits for the navigations that the action started, and for a new main document's start-up work, which may navigate again.
func (a *action) settleNavigations(ctx context.Context) error {
	t := a.tab
	stretch := t.Emulation().Stretch
	for settled := a.loader; ; {
		if err := a.awaitFrames(ctx, func(f *frame) bool { return f == t.main }); err != nil {
			return err
		}
		loader := read(t, func() cdptypes.LoaderID { return t.main.loader })
		if loader == settled {
			break
		}
		settled = loader
		// The old document's wall and field no longer apply.
		a.report.Wall, a.report.Field, a.recheck = Wall{}, nil, false
		doc, err := t.document(ctx, t.main)
		if err == nil {
			t.update(func() { a.watched = append(a.watched, doc) })
			err = a.settleDocuments(ctx, []*document{doc}, stretch(startUpTimeout))
		}
		if err != nil && !isolatedworld.Gone(err) {
			return err
		}
	}
	return within(ctx, stretch(workTimeout), func(ctx context.Context) error {
		return a.awaitFrames(ctx, func(f *frame) bool { return f != t.main })
	})
}

func (a *action) awaitFrames(ctx context.Context, chosen func(*frame) bool) error {
	t := a.tab
	arrived := func() bool {
		for f := range a.navigations {
			if chosen(f) && t.frames[f.id] == f && f.navigating() {
				return false
			}
		}
		return true
	}
	for !read(t, arrived) {
		// Poll, because no event marks the expiry of navigationStartTimeout.
		if err := within(ctx, navigationStartTimeout, func(ctx context.Context) error { return t.await(ctx, arrived) }); err != nil {
			return err
		}
	}
	return nil
}

// awaitPopupsAndDownloads waits for the popups and downloads that the action has asked for.
func (a *action) awaitPopupsAndDownloads(ctx context.Context) error {
	t := a.tab
	if err := t.await(ctx, func() bool { return len(a.popups) >= len(a.popupsExpected) }); err != nil {
		return err
	}
	t.mu.Lock()
	popups, expected := slices.Clone(a.popups), slices.Clone(a.popupsExpected)
	t.mu.Unlock()
	wantsDownload := a.report.Download
	for i, popup := range popups {
		if i < len(expected) && (expected[i] == "" || expected[i] == "about:blank") {
			continue
		}
		err := popup.await(ctx, func() bool {
			return popup.dialog != nil || (popup.main.commits > 0 || popup.main.aborted) && !popup.main.navigating()
		})
		if err != nil && !errors.Is(err, cdp.ErrDetached) {
			return err
		}
		wantsDownload = wantsDownload || read(popup, func() bool { return popup.main.commits == 0 && popup.dialog == nil })
	}
	if err := t.await(ctx, func() bool { return len(a.downloads) > 0 || a.refusal != nil || !wantsDownload && !a.wantsDownload }); err != nil {
		return err
	}
	downloads := read(t, func() []Download { return slices.Clone(a.downloads) })
	for _, download := range downloads {
		if err := wait.For(ctx, download.Done); err != nil {
			return err
		}
	}
	if len(downloads) > 0 && !slices.ContainsFunc(downloads, func(d Download) bool { return d.Saved() }) {
		return errDownloadFailed
	}
	return nil
}
