package upstream

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/chromedp/cdproto/browser"
	cdptypes "github.com/chromedp/cdproto/cdp"

	"cdmcp-mux/internal/browser/cdp"
)

const (
	pulseInterval = 2 * time.Second
	// The silence after which a browser counts as frozen. A person's own gets longer, as connecting again asks them again.
	launchedSilence = 8 * pulseInterval
	runningSilence  = time.Minute

	// shortLife is that of a browser which has probably died of something that will strike again.
	shortLife     = 30 * time.Second
	firstBackOff  = 500 * time.Millisecond
	doublingsMost = 4
)

// watchPulse gives up a browser that no longer answers, for as long as it runs. No page can keep a browser from answering.
func (b *Browser) watchPulse() {
	limit := launchedSilence
	if b.remote != nil {
		limit = runningSilence
	}
	for silence := time.Duration(0); silence < limit; {
		// In many short waits, so that a pause of our own process is not taken for the browser's.
		ctx, cancel := context.WithTimeout(context.Background(), pulseInterval)
		if err := cdp.Do(ctx, b.Root(), browser.GetVersion, cdptypes.Empty{}); err == nil || cdp.Refused(err) {
			silence = 0
		} else {
			silence += pulseInterval
		}
		select {
		case <-ctx.Done():
		case <-b.Root().Done():
		}
		if cancel(); b.Root().Err() != nil {
			return
		}
	}
	b.conn.Abandon(fmt.Sprintf("it did not answer for %s", limit))
	if b.process != nil {
		b.process.Kill()
	}
}

// backOff delays a launch whose like has died young more than once in a row. Only a call launches, so there is no loop.
func (b *Browser) backOff(ctx context.Context, log *slog.Logger, predecessor *Browser, diedYoung bool) error {
	if !diedYoung || b.remote != nil || !sameLaunch(b.command, predecessor.command) {
		return nil
	}
	if b.earlyDeaths = predecessor.earlyDeaths + 1; b.earlyDeaths == 1 {
		return nil
	}
	pause := firstBackOff << min(b.earlyDeaths-2, doublingsMost)
	log.Warn("the browser keeps dying", "backOff", pause.String())
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return errClosed
	}
}
