package snapshot

import (
	"context"
	"slices"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/domdebugger"

	"cdmcp-mux/internal/browser/cdp"
)

const (
	// maxListening bounds the nodes passed to the scripts, since each costs a CDP command.
	maxListening = 5000
	// A node with more listeners than this is a framework's root, which listens to everything.
	maxOwnListeners = 40
)

// listenerKind classifies a node's pointer listeners.
type listenerKind string

const (
	noListener listenerKind = ""
	// pressListener makes a node clickable, unless it turns out to use event delegation.
	pressListener listenerKind = "presses"
	// passiveListener is a hover listener, or a framework's root listener.
	passiveListener listenerKind = "passively"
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

// learnListeners sends the scripts the nodes whose pointer listeners have changed, and reports whether there were any.
func (d *Document) learnListeners(ctx context.Context, probe listenerProbe) (bool, error) {
	found, err := probe.Wait(ctx)
	if err != nil {
		return false, err
	}
	listening := pointerListeners(found.Listeners)
	changes := map[listenerKind][]cdptypes.BackendNodeID{}
	for node, how := range listening {
		if d.listening[node] != how {
			changes[how] = append(changes[how], node)
		}
	}
	for node := range d.listening {
		if listening[node] == noListener {
			changes[noListener] = append(changes[noListener], node)
		}
	}
	for how, nodes := range changes {
		if err := d.world.PassNodes(ctx, nodes, "setListenerKind", how); err != nil {
			return false, err
		}
	}
	d.listening = listening
	return len(changes) > 0, nil
}

func pointerListeners(listeners []*domdebugger.EventListener) map[cdptypes.BackendNodeID]listenerKind {
	counts := map[cdptypes.BackendNodeID]int{}
	for _, listener := range listeners {
		counts[listener.BackendNodeID]++
	}
	nodes := map[cdptypes.BackendNodeID]listenerKind{}
	for _, listener := range listeners {
		node, press := listener.BackendNodeID, slices.Contains(pressEvents, listener.Type)
		switch {
		case len(nodes) == maxListening:
			return nodes
		case press && counts[node] <= maxOwnListeners:
			nodes[node] = pressListener
		case nodes[node] == noListener && (press || slices.Contains(hoverEvents, listener.Type)):
			nodes[node] = passiveListener
		}
	}
	return nodes
}
