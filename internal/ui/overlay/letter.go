package overlay

import (
	"context"
	"encoding/hex"
	"time"

	"github.com/chromedp/cdproto/input"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab"
)

const dragMessageInterval = 250 * time.Millisecond

// dragMessage is the minimal update during a navigation. It omits the call history, because a frame in the viewport's corner
// would receive the drag instead. Keep in sync with OverlayDragMessage in js/overlay.js.
type dragMessage struct {
	// After is the number of the last update. The page ignores the message if it has seen a later update.
	After   int64  `json:"after"`
	Site    string `json:"site"`
	Ejected bool   `json:"ejected"`
}

// sendDragMessages keeps the overlay alive during a navigation, which a site question can block for a long time.
// Chrome then delivers only input to the page, so the message is encoded in the MIME type of a drag event.
func (o *overlay) sendDragMessages(waiting context.Context) {
	for ticks := time.Tick(dragMessageInterval); ; {
		select {
		case <-ticks:
			if o.page.Tab.NavigationPending() {
				o.sendDragMessage(waiting)
			}
		case <-waiting.Done():
			return
		}
	}
}

func (o *overlay) sendDragMessage(ctx context.Context) {
	t, shown, after := o.page.Tab, o.view(), o.lastUpdate.Load()
	encoded, err := cdp.Encode(dragMessage{after, shown.Site, shown.Ejected})
	if err != nil || t.OverlayMode() != tab.OverlayInteractive { // the agent or a CDP client is using the pointer
		return
	}
	data := &input.DragData{Items: []*input.DragDataItem{{MimeType: o.dragPrefix + hex.EncodeToString(encoded), Data: "letter"}}}
	defer cdp.Post(t.Session(), input.DispatchDragEvent, input.DispatchDragEventParams{Type: input.DispatchDragEventTypeDragCancel, Data: data})
	_ = cdp.Do(ctx, t.Session(), input.DispatchDragEvent, input.DispatchDragEventParams{Type: input.DispatchDragEventTypeDragEnter, Data: data}) // the next tick tries again
}
