package tab

import (
	"context"
	"time"

	"github.com/chromedp/cdproto"
	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/browser/cdp"
)

// CatchUp learns, in the background, the documents of a page that was running before the tab took it over.
func (t *Tab) CatchUp() {
	// Answered on the reader, so that the load event cannot overtake the answer.
	forget, _ := t.session.Relay(runtime.Evaluate.Method, runtime.EvaluateParams{Expression: "document.readyState"}, func(reply *cdproto.Message) {
		if state, err := cdp.Decode[runtime.EvaluateResult](reply.Result); err == nil && state.Result != nil && string(state.Result.Value) != `"complete"` {
			t.update(func() { t.main.loading, t.main.stopped = true, false })
		}
	})
	t.loadFramesAsync(func(context.Context) { forget() })
}

// restored follows the commit of a page from the back/forward cache, which a person's browser
// has. Such a page loads no more, and its frames are not announced. The caller holds t.mu.
func (t *Tab) restored() {
	t.main.pending, t.main.loading, t.main.stopped = "", false, true
	t.loadFramesAsync(func(ctx context.Context) { // those in other processes were attached before the commit, which has forgotten them
		cdp.Post(t.session, target.SetAutoAttach, target.SetAutoAttachParams{Flatten: new(true)})
		_ = cdp.Do(ctx, t.session, target.SetAutoAttach, attachChildren()) // a page that hangs is learnt at its next navigation
	})
}

// loadFramesAsync asks for the frames, and keeps the tab's next call waiting for them.
func (t *Tab) loadFramesAsync(then func(context.Context)) {
	asked := cdp.Start(t.session, page.GetFrameTree, cdptypes.Empty{})
	turn := t.Queue()
	safe.Go(func() {
		defer turn.Done()
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		if found, err := asked.Wait(ctx); err == nil { // a page that hangs is learnt at its next navigation
			t.update(func() { t.addFrames(found.FrameTree, nil) })
		}
		then(ctx)
	})
}

func (t *Tab) addFrames(tree *page.FrameTree, parent *frame) {
	f := t.frame(tree.Frame.ID, parent)
	if f.commits > 0 && f.loader != tree.Frame.LoaderID { // events have told of a newer document
		return
	}
	if url := tree.Frame.URL + tree.Frame.URLFragment; f.commits == 0 && url != "" && url != ":" && url != "about:blank" {
		f.url, f.loader, f.commits = url, tree.Frame.LoaderID, 1
	}
	for _, child := range tree.ChildFrames {
		t.addFrames(child, f)
	}
}
