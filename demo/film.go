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
	filmGap      = 4
	maxFilmBytes = 400_000
)

// saveFilm ends each user's recording, and puts them side by side.
func saveFilm(ctx context.Context, users []user, path string) error {
	var films [][]*image.RGBA
	for _, u := range users {
		if said, err := u.Do(ctx, "screencast_stop", nil); err != nil {
			return fmt.Errorf("%w: %s", err, said)
		}
		frames, err := readFrames(u.film)
		if err != nil {
			return err
		}
		films = append(films, frames)
	}
	if err := files.SaveFrom(path, func(w io.Writer) error { return sideBySide(w, films) }); err != nil {
		return err
	}
	return os.Chmod(path, 0o644) //nolint:gosec // it is made to be published
}

// readFrames returns each frame as it shows, over those before it.
func readFrames(path string) (frames []*image.RGBA, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	film, err := gif.DecodeAll(file)
	if err != nil {
		return nil, err
	}
	for i, change := range film.Image {
		frame := image.NewRGBA(film.Image[0].Rect)
		if i > 0 {
			copy(frame.Pix, frames[i-1].Pix)
		}
		draw.Draw(frame, change.Rect, change, change.Rect.Min, draw.Over)
		frames = append(frames, frame)
	}
	return frames, nil
}

// sideBySide starts each film a frame after its neighbour, so that the eye can follow.
func sideBySide(w io.Writer, films [][]*image.RGBA) error {
	panel, steps := films[0][0].Rect, 0
	for i, frames := range films {
		steps = max(steps, i+len(frames))
	}
	animation := screencast.Animation{Limit: maxFilmBytes}
	for step := range steps {
		whole := image.NewRGBA(image.Rect(0, 0, len(films)*(panel.Dx()+filmGap)-filmGap, panel.Dy()))
		draw.Draw(whole, whole.Rect, image.NewUniform(color.Gray{Y: 0x99}), image.Point{}, draw.Src)
		for i, frames := range films {
			draw.Draw(whole, panel.Add(image.Pt(i*(panel.Dx()+filmGap), 0)), frames[min(max(step-i, 0), len(frames)-1)], image.Point{}, draw.Src)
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
