package snapshot

import (
	"context"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab/isolatedworld"
)

// census spares the pipe a large page's markup, behind which other sessions' replies would wait.
// If the scripts can reach as many nodes as Chrome has, no closed root hides any from them. An empty root is missed.
type census struct {
	world     *isolatedworld.World
	all       *cdp.Reply[dom.PerformSearchResult]
	reachable *isolatedworld.Reply[int64]
}

func (d *Document) startCensus() census {
	s := d.world.Session
	cdp.Post(s, dom.Enable, dom.EnableParams{}) // which reports no changes, as long as nobody asks for the document
	return census{
		world:     d.world,
		all:       cdp.Start(s, dom.PerformSearch, dom.PerformSearchParams{}), // every node of every frame in the process matches ""
		reachable: isolatedworld.Start[int64](d.world, "countReachableNodes"),
	}
}

// agrees is false also if a count has failed.
func (c census) agrees(ctx context.Context) bool {
	all, err := c.all.Wait(ctx)
	if err != nil {
		return false
	}
	cdp.Post(c.world.Session, dom.DiscardSearchResults, dom.DiscardSearchResultsParams{SearchID: all.SearchID})
	reachable, err := c.reachable.Wait(ctx)
	if err == nil && reachable != all.ResultCount && c.meetPill(ctx) {
		reachable, err = isolatedworld.Call[int64](ctx, c.world, "countReachableNodes")
	}
	return err == nil && reachable == all.ResultCount
}

// meetPill lets the scripts count the pill's nodes, and reports whether they could not before.
func (c census) meetPill(ctx context.Context) bool {
	host, err := c.world.Object(ctx, "unmetPill")
	if err != nil || host == "" {
		return false
	}
	defer cdp.Post(c.world.Session, runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: host})
	described, err := cdp.Call(ctx, c.world.Session, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: host})
	if err != nil || len(described.Node.ShadowRoots) == 0 {
		return false
	}
	return c.world.HandOver(ctx, []cdptypes.BackendNodeID{described.Node.ShadowRoots[0].BackendNodeID}, "meetPill") == nil
}

func (c census) drop() {
	c.all.Drop()
	c.reachable.Drop()
}
