package tab

import (
	"context"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/config"
)

// RestoreEmulation sends again what the tab pretends. A page has one screen, one
// processor and one set of media features, which any CDP client resets as it leaves.
func (t *Tab) RestoreEmulation(ctx context.Context) error {
	var replies []cdp.Pending
	t.update(func() {
		t.emulatesFocus = false
		replies = t.emulation.apply(t.session, Emulation{}, t.settings.URLs)
		if t.emulation.Viewport != nil || t.size != (config.Size{}) {
			// Chrome skips metrics that equal the last ones from the same client.
			cdp.Post(t.session, emulation.ClearDeviceMetricsOverride, cdptypes.Empty{})
			replies = append(replies, t.applyViewport()...)
		}
	})
	return cdp.All(ctx, replies...)
}

// GuardFiles holds what a file: page loads to the session's file rules. Call it before another client navigates to one.
func (t *Tab) GuardFiles(ctx context.Context) error { return cdp.All(ctx, t.guardFiles()...) }
