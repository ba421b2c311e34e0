package tab

import (
	"context"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/config"
)

// RestoreEmulation sends the tab's emulation again. Chrome keeps device, CPU and media emulation per page, and resets them when any CDP client detaches.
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

// GuardFiles applies the session's file rules to whatever a file: page loads. Call it before a CDP client navigates to such a page.
func (t *Tab) GuardFiles(ctx context.Context) error { return cdp.All(ctx, t.guardFiles()...) }
