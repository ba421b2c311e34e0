package tab

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"cdmcp-mux/internal/tab/isolatedworld"
	"cdmcp-mux/internal/tab/snapshot"
)

const (
	maxAnnotations     = 500
	maxAnnotatedPixels = 25_000_000 // the daemon holds the bitmap
)

// placedBox mirrors a result of placeLines in js/targets.js: a line's box, in CSS pixels.
type placedBox struct {
	ID     int     `json:"id"`
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// annotate draws each control's box and uid on a picture of this area.
func (t *Tab) annotate(ctx context.Context, picture Picture, shot Shot, area shotArea) (Picture, error) {
	if picture.Size.Width*picture.Size.Height > maxAnnotatedPixels {
		return picture, Obstacle("the picture is too large to annotate. Make it smaller with a maximum size, or take a part of the page")
	}
	root, err := t.PeekSnapshot(ctx)
	if err != nil {
		return picture, err
	}
	boxes, err := t.controlBoxes(ctx, root)
	if err != nil {
		return picture, err
	}
	decoded, _, err := image.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(picture.Base64)))
	if err != nil {
		return picture, err
	}
	canvas := image.NewRGBA(decoded.Bounds())
	draw.Draw(canvas, canvas.Bounds(), decoded, image.Point{}, draw.Src)
	scale, drawn := float64(picture.Size.Width)/area.Width, 0
	for _, box := range boxes {
		x, y := (box.X-area.X)*scale, (box.Y-area.Y)*scale
		if outline := image.Rect(int(x), int(y), int(x+box.Width*scale), int(y+box.Height*scale)).Intersect(canvas.Bounds()); !outline.Empty() && drawn < maxAnnotations {
			drawLabel(canvas, outline, fmt.Sprint("e", box.ID))
			drawn++
		}
	}
	var encoded bytes.Buffer
	if shot.Format == "jpeg" {
		err = jpeg.Encode(&encoded, canvas, &jpeg.Options{Quality: 85})
	} else {
		err = png.Encode(&encoded, canvas)
	}
	picture.Base64 = base64.StdEncoding.EncodeToString(encoded.Bytes())
	return picture, err
}

// controlBoxes returns the boxes of a document's controls and of its frames', with uids for ids. They are relative to the page, or to a frame's viewport.
func (t *Tab) controlBoxes(ctx context.Context, root *snapshot.Node) (boxes []placedBox, _ error) {
	e, err := t.element(fmt.Sprint("e", root.UID))
	if err != nil {
		return nil, err
	}
	ids, frames := []int{}, map[int]*snapshot.Node{}
	var collect func(n *snapshot.Node)
	collect = func(n *snapshot.Node) {
		if n.IsFrame() && len(n.Children) == 1 && n.Children[0].Role == "RootWebArea" {
			ids, frames[n.ID] = append(ids, n.ID), n.Children[0]
			return
		}
		if n.Control && !n.IsHidden() {
			ids = append(ids, n.ID)
		}
		for _, child := range n.Children {
			collect(child)
		}
	}
	collect(root)
	placed, err := isolatedworld.Call[[]placedBox](ctx, e.doc.world, "placeLines", ids)
	for _, box := range placed {
		if frames[box.ID] == nil {
			box.ID = e.doc.uid(box.ID)
			boxes = append(boxes, box)
			continue
		}
		inner, _ := t.controlBoxes(ctx, frames[box.ID]) // a frame that does not answer gets no labels
		for _, b := range inner {
			b.X, b.Y = b.X+box.X, b.Y+box.Y
			boxes = append(boxes, b)
		}
	}
	return boxes, err
}

var labelColor = image.NewUniform(color.RGBA{R: 200, B: 90, A: 255})

// drawLabel outlines a box, and writes the label above its top left corner, where it hides the least.
func drawLabel(canvas *image.RGBA, box image.Rectangle, label string) {
	fill := func(r image.Rectangle) { draw.Draw(canvas, r, labelColor, image.Point{}, draw.Src) }
	fill(image.Rect(box.Min.X, box.Min.Y, box.Max.X, box.Min.Y+1))
	fill(image.Rect(box.Min.X, box.Max.Y-1, box.Max.X, box.Max.Y))
	fill(image.Rect(box.Min.X, box.Min.Y, box.Min.X+1, box.Max.Y))
	fill(image.Rect(box.Max.X-1, box.Min.Y, box.Max.X, box.Max.Y))
	face := basicfont.Face7x13
	size := image.Pt(face.Advance*len(label)+2, face.Ascent+1)
	corner := image.Pt(max(0, min(box.Min.X, canvas.Bounds().Max.X-size.X)), max(0, box.Min.Y-size.Y+2))
	fill(image.Rectangle{corner, corner.Add(size)})
	(&font.Drawer{Dst: canvas, Src: image.White, Face: face, Dot: fixed.P(corner.X+1, corner.Y+face.Ascent-1)}).DrawString(label)
}
