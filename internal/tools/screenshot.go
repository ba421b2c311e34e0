package tools

import (
	"cmp"
	"context"
	"encoding/base64"
	"path/filepath"
	"strings"

	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/tab"
)

// Models refuse larger images, and a conversation that holds one cannot go on.
const (
	maxInlineSide   = 2000
	maxInlineBase64 = 2_000_000 * 4 / 3
)

func screenshotTools() []*Tool {
	return []*Tool{
		{Name: "take_screenshot", Description: "Take a picture of the viewport, the whole page or an element.",
			Needs: needs(config.Debugging), Effect: ReadOnly, page: readPage, run: handle(takeScreenshot)},
	}
}

type screenshotArguments struct {
	UID      string   `json:"uid,omitempty" element:"true"`
	FullPage bool     `json:"fullPage,omitempty"`
	Format   string   `json:"format,omitempty" enum:"png,jpeg,webp"`
	Quality  *float64 `json:"quality,omitempty" min:"0" max:"100"`
	MaxSize  int      `json:"maxSize,omitempty" min:"1" help:"Scale down to this many px a side"`
	FilePath string   `json:"filePath,omitempty" file:"path"`
}

// formatOf returns the format that a file's name asks for, or "".
func formatOf(path string) string {
	switch extension := strings.ToLower(filepath.Ext(path)); extension {
	case ".jpg":
		return "jpeg"
	case ".jpeg", ".png", ".webp":
		return extension[1:]
	}
	return ""
}

func (args screenshotArguments) shot(defaults config.Screenshot) tab.Shot {
	shot := tab.Shot{
		Format: cmp.Or(args.Format, formatOf(args.FilePath), defaults.Format), Quality: defaults.Quality,
		UID: args.UID, FullPage: args.FullPage, Fit: config.Size{Width: defaults.MaxWidth, Height: defaults.MaxHeight},
	}
	if most := args.MaxSize; most > 0 {
		shot.Fit = config.Size{Width: min(most, cmp.Or(shot.Fit.Width, most)), Height: min(most, cmp.Or(shot.Fit.Height, most))}
	}
	if args.Quality != nil {
		shot.Quality = new(int(*args.Quality))
	}
	return shot
}

func takeScreenshot(ctx context.Context, c *call, args screenshotArguments) (err error) {
	if args.UID != "" && args.FullPage {
		return invalid("fullPage", "cannot go with uid")
	}
	shot := args.shot(c.session.Options.Screenshot)
	var path string
	if args.FilePath != "" {
		if path, err = c.picturePath(ctx, args.FilePath, shot.Format); err != nil {
			return err
		}
	}
	picture, err := c.tab.Screenshot(ctx, shot)
	if err != nil {
		return err
	}
	subject := "the viewport"
	if args.FullPage {
		subject = "the full page"
	} else if args.UID != "" {
		subject = "the element"
	}
	c.lead.add("Took a screenshot of %s, %dx%d px.", subject, picture.Size.Width, picture.Size.Height)

	fitsInline := max(picture.Size.Width, picture.Size.Height) <= maxInlineSide && len(picture.Base64) <= maxInlineBase64
	if path == "" && fitsInline {
		c.images = append(c.images, Image{"image/" + shot.Format, picture.Base64})
		return nil
	}
	path = cmp.Or(path, c.session.ScratchFile("screenshot", "."+shot.Format))
	if err := savePicture(path, picture); err != nil {
		return err
	}
	c.lead.add("Saved screenshot to %s.", path)
	if args.FilePath == "" {
		return c.addPreview(ctx, shot, picture.Size)
	}
	return nil
}

// addPreview adds a picture that is small enough for a result.
func (c *call) addPreview(ctx context.Context, shot tab.Shot, full config.Size) error {
	shot.Format, shot.Quality = "jpeg", new(70)
	shot.Fit = config.Size{Width: min(full.Width, maxInlineSide), Height: min(full.Height, maxInlineSide)}
	preview, err := c.tab.Screenshot(ctx, shot)
	if err == nil && len(preview.Base64) <= maxInlineBase64 {
		c.lead.add("The image below is a smaller copy, %dx%d px.", preview.Size.Width, preview.Size.Height)
		c.images = append(c.images, Image{"image/jpeg", preview.Base64})
	}
	return err
}

func (c *call) picturePath(ctx context.Context, path, format string) (string, error) {
	if formatOf(path) != format {
		path = files.WithExtension(path, "."+format)
	}
	return c.session.Files.Resolve(ctx, path)
}

func savePicture(path string, picture tab.Picture) error {
	content, err := base64.StdEncoding.DecodeString(picture.Base64)
	if err != nil {
		return err
	}
	return files.Save(path, content)
}
