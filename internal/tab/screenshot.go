package tab

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // for the size of a screenshot
	_ "image/png"
	"math"
	"strings"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	_ "golang.org/x/image/webp" // as jpeg and png

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/tab/isolatedworld"
)

// Shot says what to take a picture of.
type Shot struct {
	Format   string // "png", "jpeg" or "webp"
	Quality  *int
	UID      string
	FullPage bool
	Annotate bool // draw the controls' uids on it
	// Fit is the largest size in pixels, to which a larger picture is scaled down. A side of 0 is unlimited.
	Fit config.Size
}

// Picture is a screenshot.
type Picture struct {
	Base64 string
	Size   config.Size
	// Missing lists the parts of the page or element that the picture does not show.
	Missing []string
}

// captureScreenshot keeps the image in base64, as it is sent to the client.
var captureScreenshot = cdptypes.Command[page.CaptureScreenshotParams, struct {
	Data string `json:"data"`
}]{Method: page.CaptureScreenshot.Method}

// Screenshot takes a picture of the viewport, the whole page or one element.
func (t *Tab) Screenshot(ctx context.Context, shot Shot) (Picture, error) {
	if err := t.EmulateFocus(ctx); err != nil { // a page that nothing has used yet is not drawn
		return Picture{}, err
	}
	defer t.HideOverlay(ctx)()
	params := page.CaptureScreenshotParams{Format: page.CaptureScreenshotFormat(shot.Format), OptimizeForSpeed: new(true)}
	if shot.Quality != nil && shot.Format != "png" {
		params.Quality = new(int64(*shot.Quality))
	}
	if shot.UID == "" && !shot.FullPage && !shot.Annotate {
		// Capture first: the viewport is nearly always within shot.Fit, which saves querying its size.
		if picture, err := t.capture(ctx, params); err != nil || fitScale(float64(picture.Size.Width), float64(picture.Size.Height), shot.Fit) == 1 {
			return picture, err
		}
	}
	missing, fold, err := t.unfold(ctx, shot)
	defer fold()
	if err != nil {
		return Picture{}, err
	}
	area, err := t.shotArea(ctx, shot)
	if err != nil {
		return Picture{}, err
	}
	width, height := area.Width*area.ratio, area.Height*area.ratio
	area.Scale = min(fitScale(width, height, shot.Fit), fitScale(width, height, largestPicture(shot.Format)), math.Sqrt(maxPicturePixels/(width*height)))
	params.Clip, params.CaptureBeyondViewport = &area.Viewport, &area.beyondViewport
	picture, err := t.capture(ctx, params)
	if picture.Missing = missing; err == nil && shot.Annotate {
		return t.annotate(ctx, picture, shot, area)
	}
	return picture, err
}

// InScreenshot turns a place in the viewport into pixels of a screenshot of the viewport.
func (t *Tab) InScreenshot(ctx context.Context, at Point) (Point, error) {
	area, err := t.shotArea(ctx, Shot{})
	return Point{at.X * area.ratio * area.pinch, at.Y * area.ratio * area.pinch}, err
}

// maxPicturePixels keeps Chrome's bitmap under half a gigabyte.
const maxPicturePixels = 120e6

// largestPicture returns the format's maximum dimensions.
func largestPicture(format string) config.Size {
	if format == "webp" {
		return config.Size{Width: 16383, Height: 16383}
	}
	return config.Size{Width: 65500, Height: 65500}
}

func fitScale(width, height float64, fit config.Size) float64 {
	scale := 1.0
	if fit.Width > 0 {
		scale = min(scale, float64(fit.Width)/width)
	}
	if fit.Height > 0 {
		scale = min(scale, float64(fit.Height)/height)
	}
	return scale
}

type shotArea struct {
	page.Viewport          // in the page's CSS pixels
	ratio          float64 // device pixels per CSS pixel
	pinch          float64 // the visual viewport's scale, under mobile emulation
	beyondViewport bool
}

func (t *Tab) shotArea(ctx context.Context, shot Shot) (shotArea, error) {
	var box page.Viewport
	if shot.UID != "" {
		var err error
		if box, err = t.elementBox(ctx, shot.UID); err != nil {
			return shotArea{}, err
		}
	}
	metrics, err := cdp.Call(ctx, t.session, page.GetLayoutMetrics, cdptypes.Empty{})
	if err != nil {
		return shotArea{}, err
	}
	ratio, err := inDocument(ctx, t, t.main, func(doc *document) (float64, error) { return isolatedworld.Call[float64](ctx, doc.world, "pixelRatio") })
	if err != nil {
		return shotArea{}, err
	}
	view := metrics.CSSVisualViewport
	area := shotArea{ratio: ratio, pinch: view.Scale, Viewport: page.Viewport{X: view.PageX, Y: view.PageY, Width: view.ClientWidth, Height: view.ClientHeight}}
	switch {
	case shot.FullPage:
		area.Viewport = page.Viewport{Width: metrics.CSSContentSize.Width, Height: metrics.CSSContentSize.Height}
	case shot.UID != "":
		area.Viewport = page.Viewport{X: view.PageX + box.X, Y: view.PageY + box.Y, Width: math.Ceil(box.Width), Height: math.Ceil(box.Height)}
	}
	area.beyondViewport = area.Width > view.ClientWidth || area.Height > view.ClientHeight
	return area, nil
}

// elementBox scrolls to an element and returns its box in the tab's viewport.
func (t *Tab) elementBox(ctx context.Context, uid string) (page.Viewport, error) {
	e, err := t.element(uid)
	if err != nil {
		return page.Viewport{}, err
	}
	box, err := step[page.Viewport](ctx, e.doc, "boxInView", e.id)
	if err == nil {
		middle := Point{box.X + box.Width/2, box.Y + box.Height/2}
		err = t.throughFrames(ctx, e.doc, "revealInFrame", &middle, func(origin placeInParent) {
			box = page.Viewport{X: origin.X + box.X*origin.Scale, Y: origin.Y + box.Y*origin.Scale, Width: box.Width * origin.Scale, Height: box.Height * origin.Scale}
			middle = Point{box.X + box.Width/2, box.Y + box.Height/2}
		})
	}
	if isolatedworld.Gone(err) {
		err = errDocumentGone
	}
	return box, err
}

func (t *Tab) capture(ctx context.Context, params page.CaptureScreenshotParams) (Picture, error) {
	captured, err := cdp.Call(ctx, t.session, captureScreenshot, params)
	if err != nil {
		return Picture{}, err
	}
	if captured.Data == "" {
		return Picture{}, errors.New("the browser could not draw a picture of this size. Take one of an element, or of the viewport")
	}
	header, _, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(captured.Data)))
	if err != nil {
		return Picture{}, fmt.Errorf("the browser's picture cannot be read: %w", err)
	}
	return Picture{Base64: captured.Data, Size: config.Size{Width: header.Width, Height: header.Height}}, nil
}
