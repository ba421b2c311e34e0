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
	// A browser that does not answer for this long counts as frozen. The user's browser gets longer, because reconnecting asks for consent again.
	silenceTimeout     = 8 * pingInterval
	userSilenceTimeout = time.Minute
)

// watchHealth pings the browser, and abandons it if it stops answering. A hung page cannot delay the ping.
func (b *Browser) watchHealth() {
	timeout := silenceTimeout
	if b.Can(UserOwned) {
		timeout = userSilenceTimeout
	}
	for silence := time.Duration(0); silence < timeout; {
		// Sum short waits, so that time in which our own process was suspended does not count against the browser.
		ctx, cancel := context.WithTimeout(context.Background(), pingInterval)
		if err := cdp.Do(ctx, b.Root(), browser.GetVersion, cdptypes.Empty{}); err == nil || cdp.Refused(err) {
			silence = 0
		} else {
			silence += pingInterval
		}
		_ = b.Root().Wait(ctx) // sleeps for the rest of the interval
		if cancel(); b.Root().Err() != nil {
			return
		}
	}
	b.conn.Abandon(fmt.Sprintf("it did not answer for %s", timeout))
	b.conn.kill()
}
