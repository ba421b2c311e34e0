package upstream

import (
	"context"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/browser"
	cdptypes "github.com/chromedp/cdproto/cdp"

	"cdmcp-mux/internal/browser/cdp"
)

const (
	pingInterval = 2 * time.Second
	// A browser that is silent this long counts as frozen. The user's own gets longer, because reconnecting prompts them again.
	silenceTimeout     = 8 * pingInterval
	userSilenceTimeout = time.Minute
)

// watchHealth abandons a browser that stops answering. No page can keep a browser from answering.
func (b *Browser) watchHealth() {
	timeout := silenceTimeout
	if b.Can(UserOwned) {
		timeout = userSilenceTimeout
	}
	for silence := time.Duration(0); silence < timeout; {
		// Many short waits, so that a pause of our own process does not count as the browser's silence.
		ctx, cancel := context.WithTimeout(context.Background(), pingInterval)
		if err := cdp.Do(ctx, b.Root(), browser.GetVersion, cdptypes.Empty{}); err == nil || cdp.Refused(err) {
			silence = 0
		} else {
			silence += pingInterval
		}
		select {
		case <-ctx.Done():
		case <-b.Root().Done():
		}
		if cancel(); b.Root().Err() != nil {
			return
		}
	}
	b.conn.Abandon(fmt.Sprintf("it did not answer for %s", timeout))
	b.conn.kill()
}
