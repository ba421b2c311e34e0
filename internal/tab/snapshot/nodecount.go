package snapshot

import (
	"context"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab/isolatedworld"
)

// nodeCount detects closed shadow roots without fetching a large page's HTML, which would delay other sessions' replies.
// If the scripts can reach as many nodes as Chrome counts, no closed root hides any. An empty root goes unnoticed.
type nodeCount struct {
	world     *isolatedworld.World
	all       *cdp.Reply[dom.PerformSearchResult]
	reachable *isolatedworld.Reply[int64]
}

func (d *Document) startNodeCount() nodeCount {
	s := d.world.Session
	cdp.Post(s, dom.Enable, dom.EnableParams{}) // sends no mutation events as long as DOM.getDocument is not called
	return nodeCount{
		world:     d.world,
		all:       cdp.Start(s, dom.PerformSearch, dom.PerformSearchParams{}), // the empty query matches every node of every frame in the process
		reachable: isolatedworld.Start[int64](d.world, "countReachableNodes"),
	}
}

// agrees reports whether both counts succeeded and are equal.
func (c nodeCount) agrees(ctx context.Context) bool {
	all, err := c.all.Wait(ctx)
	if err != nil {
		return false
	}
	cdp.Post(c.world.Session, dom.DiscardSearchResults, dom.DiscardSearchResultsParams{SearchID: all.SearchID})
	reachable, err := c.reachable.Wait(ctx)
	if err == nil && reachable != all.ResultCount && c.registerOverlay(ctx) {
		reachable, err = isolatedworld.Call[int64](ctx, c.world, "countReachableNodes")
	}
	return err == nil && reachable == all.ResultCount
}

// registerOverlay passes the overlay's closed root to the scripts for counting, and reports whether it was new to them.
func (c nodeCount) registerOverlay(ctx context.Context) bool {
	host, err := c.world.Object(ctx, "unregisteredOverlay")
	if err != nil || host == "" {
		return false
	}
	defer cdp.Post(c.world.Session, runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: host})
	described, err := cdp.Call(ctx, c.world.Session, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: host})
	if err != nil || len(described.Node.ShadowRoots) == 0 {
		return false
	}
	return c.world.PassNodes(ctx, []cdptypes.BackendNodeID{described.Node.ShadowRoots[0].BackendNodeID}, "registerOverlay") == nil
}

func (c nodeCount) drop() {
	c.all.Drop()
	c.reachable.Drop()
}
