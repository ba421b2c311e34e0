package dashboard

import (
	"bytes"
	"context"
	"encoding/base64"
	"image/jpeg"
	"time"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"cdmcp-mux/internal/browser/cdp"
)

const screenshotTimeout = 3 * time.Second

// screenshotFrame takes a screenshot to use as a frame while a recording occupies the screencast. It returns nil on failure.
func screenshotFrame(ctx context.Context, tab *cdp.Session) *frame {
	ctx, cancel := context.WithTimeout(ctx, screenshotTimeout)
	defer cancel()
	shot, err := cdp.Call(ctx, tab, page.CaptureScreenshot, page.CaptureScreenshotParams{Format: "jpeg", Quality: new(int64(quality))})
	if err != nil {
		return nil
	}
	size, errSize := jpeg.DecodeConfig(bytes.NewReader(shot.Data))
	metrics, err := cdp.Call(ctx, tab, page.GetLayoutMetrics, cdptypes.Empty{})
	if err != nil || errSize != nil || metrics.CSSVisualViewport == nil {
		return nil
	}
	// The metrics exclude scroll bars and the image includes them, so take the scale from the side without one.
	width, height := float64(size.Width), float64(size.Height)
	scale := max(metrics.CSSVisualViewport.ClientWidth/width, metrics.CSSVisualViewport.ClientHeight/height)
	event := frameEvent{
		Data:     base64.StdEncoding.EncodeToString(shot.Data),
		Metadata: page.ScreencastFrameMetadata{DeviceWidth: width * scale, DeviceHeight: height * scale},
	}
	return &frame{func() frameEvent { return event }}
}
