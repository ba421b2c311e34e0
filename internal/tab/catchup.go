package tab

import (
	"context"
	"time"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"cdmcp-mux/internal/cdp"
)

// CatchUp learns, in the background, the documents of a page that was running before the tab took it over.
func (t *Tab) CatchUp() {
	asked := cdp.Start(t.session, page.GetFrameTree, cdptypes.Empty{})
	turn := t.Queue()
	go func() {
		defer turn.Done()
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		if found, err := asked.Wait(ctx); err == nil { // a page that hangs is learnt at its next navigation
			t.update(func() { t.learnFrames(found.FrameTree, nil) })
		}
	}()
}

func (t *Tab) learnFrames(tree *page.FrameTree, parent *frame) {
	f := t.frame(tree.Frame.ID, parent)
	if f.moves > 0 { // events have told of a newer document
		return
	}
	if url := tree.Frame.URL + tree.Frame.URLFragment; url != "" && url != ":" && url != "about:blank" {
		f.url, f.loader, f.moves = url, tree.Frame.LoaderID, 1
	}
	for _, child := range tree.ChildFrames {
		t.learnFrames(child, f)
	}
}
