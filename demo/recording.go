package main

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"io"
	"os"
	"time"

	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/tab/screencast"
)

const (
	panelGap    = 4
	maxGIFBytes = 400_000
)

// saveRecording stops each user's recording and joins them side by side.
func saveRecording(ctx context.Context, users []user, path string) error {
	var recordings [][]*image.RGBA
	for _, u := range users {
		if output, err := u.Do(ctx, "screencast_stop", nil); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		frames, err := readFrames(u.recording)
		if err != nil {
			return err
		}
		recordings = append(recordings, frames)
	}
	if err := files.Trusted(path).SaveFrom(func(w io.Writer) error { return sideBySide(w, recordings) }); err != nil {
		return err
	}
	return os.Chmod(path, 0o644) //nolint:gosec // the GIF is meant to be published
}

// readFrames returns each frame composited over the previous ones.
func readFrames(path string) (frames []*image.RGBA, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	recording, err := gif.DecodeAll(file)
	if err != nil {
		return nil, err
	}
	for i, change := range recording.Image {
		frame := image.NewRGBA(recording.Image[0].Rect)
		if i > 0 {
			copy(frame.Pix, frames[i-1].Pix)
		}
		draw.Draw(frame, change.Rect, change, change.Rect.Min, draw.Over)
		frames = append(frames, frame)
	}
	return frames, nil
}

// sideBySide starts each recording one frame after its neighbour, which is easier to follow.
func sideBySide(w io.Writer, recordings [][]*image.RGBA) error {
	panel, steps := recordings[0][0].Rect, 0
	for i, frames := range recordings {
		steps = max(steps, i+len(frames))
	}
	animation := screencast.Animation{Limit: maxGIFBytes}
	for step := range steps {
		whole := image.NewRGBA(image.Rect(0, 0, len(recordings)*(panel.Dx()+panelGap)-panelGap, panel.Dy()))
		draw.Draw(whole, whole.Rect, image.NewUniform(color.Gray{Y: 0x99}), image.Point{}, draw.Src)
		for i, frames := range recordings {
			draw.Draw(whole, panel.Add(image.Pt(i*(panel.Dx()+panelGap), 0)), frames[min(max(step-i, 0), len(frames)-1)], image.Point{}, draw.Src)
		}
		shown := 800 * time.Millisecond
		if step == steps-1 {
			shown = 3 * time.Second
		}
		if err := animation.Add(w, whole, shown); err != nil {
			return err
		}
	}
	return animation.End(w)
}
