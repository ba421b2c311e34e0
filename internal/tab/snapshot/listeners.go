package snapshot

import (
	"context"
	"slices"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/domdebugger"

	"cdmcp-mux/internal/browser/cdp"
)

const (
	// maxListening bounds the nodes handed over, at one command each.
	maxListening = 5000
	// A node with more listeners than this is a framework's root, which listens to everything.
	maxOwnListeners = 40
)

// hearing is how a node listens to the pointer.
type hearing string

const (
	deaf hearing = ""
	// hearsPresses makes a node a clickable, unless it turns out to delegate.
	hearsPresses hearing = "presses"
	// hearsPassively is for hovering, and for a framework's root.
	hearsPassively hearing = "passively"
)

var (
	pressEvents = []string{"click", "dblclick", "contextmenu", "mousedown", "mouseup", "pointerdown", "pointerup", "drop"}
	hoverEvents = []string{"mouseenter", "mouseover", "pointerenter", "pointerover"}
)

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
	changes := map[hearing][]cdptypes.BackendNodeID{}
	for node, how := range listening {
		if d.listening[node] != how {
			changes[how] = append(changes[how], node)
		}
	}
	for node := range d.listening {
		if listening[node] == deaf {
			changes[deaf] = append(changes[deaf], node)
		}
	}
	for how, nodes := range changes {
		if err := d.world.HandOver(ctx, nodes, "setHearing", how); err != nil {
			return false, err
		}
	}
	d.listening = listening
	return len(changes) > 0, nil
}

func pointerListeners(listeners []*domdebugger.EventListener) map[cdptypes.BackendNodeID]hearing {
	counts := map[cdptypes.BackendNodeID]int{}
	for _, listener := range listeners {
		counts[listener.BackendNodeID]++
	}
	nodes := map[cdptypes.BackendNodeID]hearing{}
	for _, listener := range listeners {
		node, press := listener.BackendNodeID, slices.Contains(pressEvents, listener.Type)
		switch {
		case len(nodes) == maxListening:
			return nodes
		case press && counts[node] <= maxOwnListeners:
			nodes[node] = hearsPresses
		case nodes[node] == deaf && (press || slices.Contains(hoverEvents, listener.Type)):
			nodes[node] = hearsPassively
		}
	}
	return nodes
}
