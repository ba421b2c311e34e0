package snapshot

import (
	"context"
	"slices"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/domdebugger"

	"cdmcp-mux/internal/cdp"
)

const (
	// maxListening bounds the nodes handed over, at one command each.
	maxListening = 5000
	// A node with more listeners than this is a framework's root, which listens to everything.
	maxOwnListeners = 40
)

var pointerEvents = []string{
	"click", "dblclick", "contextmenu", "mousedown", "mouseup", "pointerdown", "pointerup", "drop",
}

type listenerProbe = *cdp.Reply[domdebugger.GetEventListenersResult]

func (d *Document) startListenerProbe() listenerProbe {
	return cdp.Start(d.world.Session, domdebugger.GetEventListeners,
		domdebugger.GetEventListenersParams{ObjectID: d.handle, Depth: new(int64(-1)), Pierce: new(true)})
}

// learnListeners tells the scripts which nodes have begun or ceased to listen to the pointer,
// and reports whether there were any.
func (d *Document) learnListeners(ctx context.Context, probe listenerProbe) (bool, error) {
	found, err := probe.Wait(ctx)
	if err != nil {
		return false, err
	}
	listening := pointerListeners(found.Listeners)
	added, removed := missingFrom(d.listening, listening), missingFrom(listening, d.listening)
	if err := d.handOver(ctx, "addPointerListeners", added); err != nil {
		return false, err
	}
	if err := d.handOver(ctx, "removePointerListeners", removed); err != nil {
		return false, err
	}
	d.listening = listening
	return len(added)+len(removed) > 0, nil
}

func pointerListeners(listeners []*domdebugger.EventListener) map[cdptypes.BackendNodeID]bool {
	counts := map[cdptypes.BackendNodeID]int{}
	for _, listener := range listeners {
		counts[listener.BackendNodeID]++
	}
	nodes := map[cdptypes.BackendNodeID]bool{}
	for _, listener := range listeners {
		node := listener.BackendNodeID
		if slices.Contains(pointerEvents, listener.Type) && counts[node] <= maxOwnListeners && len(nodes) < maxListening {
			nodes[node] = true
		}
	}
	return nodes
}

func missingFrom(set, candidates map[cdptypes.BackendNodeID]bool) (missing []cdptypes.BackendNodeID) {
	for node := range candidates {
		if !set[node] {
			missing = append(missing, node)
		}
	}
	return missing
}
