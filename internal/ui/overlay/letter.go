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

// dragMessage is the little that a pill must know during a navigation. It has no history,
// because a frame in the viewport's corner would get it instead. The mirror of PillLetter in pill.js.
type dragMessage struct {
	// After is the number of the last drawing. The page passes over a letter that a later one has overtaken.
	After   int64  `json:"after"`
	Site    string `json:"site"`
	Ejected bool   `json:"ejected"`
}

// sendDragMessages keeps a pill alive during a navigation, which a site question holds for long.
// Chrome then keeps every command from the page, except input. So a letter travels as the type of a drag's data.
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
	if err != nil || t.OverlayMode() != tab.OverlayInteractive { // the agent or a CDP client has the pointer
		return
	}
	data := &input.DragData{Items: []*input.DragDataItem{{MimeType: o.dragPrefix + hex.EncodeToString(encoded), Data: "letter"}}}
	defer cdp.Post(t.Session(), input.DispatchDragEvent, input.DispatchDragEventParams{Type: input.DispatchDragEventTypeDragCancel, Data: data})
	_ = cdp.Do(ctx, t.Session(), input.DispatchDragEvent, input.DispatchDragEventParams{Type: input.DispatchDragEventTypeDragEnter, Data: data}) // the next one tries again
}
