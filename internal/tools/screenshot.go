package tools

import (
	"cmp"
	"context"
	"encoding/base64"
	"strings"

	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/tab"
)

// Model APIs reject a larger image, and since it stays in the conversation, every later request fails too.
const (
	maxInlineSide   = 2000
	maxInlineBase64 = 2_000_000 * 4 / 3
)

func screenshotTools() []*Tool {
	return []*Tool{
		{Name: "take_screenshot", Description: "Take a picture of the viewport, the whole page or an element.",
			Needs: needs(config.Debugging), Effect: ReadOnly, page: readLocked, run: handle(takeScreenshot)},
	}
}

type screenshotArguments struct {
	UID      string     `json:"uid,omitempty" element:"true"`
	FullPage bool       `json:"fullPage,omitempty"`
	Annotate bool       `json:"annotate,omitempty" help:"Draw the uids on it"`
	Format   string     `json:"format,omitempty" enum:"png,jpeg,webp"`
	Quality  *float64   `json:"quality,omitempty" min:"0" max:"100"`
	MaxSize  int        `json:"maxSize,omitempty" min:"1" help:"Scale down to this many px a side"`
	FilePath files.Path `json:"filePath,omitzero" path:"write"`
}

// formatOf returns the format that a file's name asks for, or "".
func formatOf(path files.Path) string {
	switch extension := strings.ToLower(path.Extension()); extension {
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
		UID: args.UID, FullPage: args.FullPage, Annotate: args.Annotate, Fit: config.Size{Width: defaults.MaxWidth, Height: defaults.MaxHeight},
	}
	if most := args.MaxSize; most > 0 {
		shot.Fit = config.Size{Width: min(most, cmp.Or(shot.Fit.Width, most)), Height: min(most, cmp.Or(shot.Fit.Height, most))}
	}
	if args.Quality != nil {
		shot.Quality = new(int(*args.Quality))
	}
	return shot
}

func (args *screenshotArguments) prepare(options config.Options) error {
	if args.UID != "" && args.FullPage {
		return invalid("fullPage", "cannot go with uid")
	}
	if args.Annotate && args.shot(options.Screenshot).Format == "webp" {
		return invalid("annotate", "cannot go with webp. Use png or jpeg")
	}
	args.FilePath = withFormat(args.FilePath, args.shot(options.Screenshot).Format)
	return nil
}

func takeScreenshot(ctx context.Context, c *call, args screenshotArguments) error {
	shot := args.shot(c.session.Options.Screenshot)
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
	c.header.add("Took a screenshot of %s, %dx%d px.", subject, picture.Size.Width, picture.Size.Height)
	if len(picture.Missing) > 0 {
		c.header.add("Note: the picture lacks %s. Scroll there, and take another.", strings.Join(picture.Missing, "; "))
	}

	fitsInline := max(picture.Size.Width, picture.Size.Height) <= maxInlineSide && len(picture.Base64) <= maxInlineBase64
	if args.FilePath.IsZero() && fitsInline {
		c.images = append(c.images, Image{"image/" + shot.Format, picture.Base64})
		return nil
	}
	path := cmp.Or(args.FilePath, c.session.ScratchFile("screenshot", "."+shot.Format))
	if err := savePicture(path, picture); err != nil {
		return err
	}
	c.header.add("Saved screenshot to %s.", path)
	if args.FilePath.IsZero() {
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
		c.header.add("The image below is a smaller copy, %dx%d px.", preview.Size.Width, preview.Size.Height)
		c.images = append(c.images, Image{"image/jpeg", preview.Base64})
	}
	return err
}

func withFormat(path files.Path, format string) files.Path {
	if formatOf(path) == format {
		return path
	}
	return path.WithExtension("." + format)
}

func savePicture(path files.Path, picture tab.Picture) error {
	content, err := base64.StdEncoding.DecodeString(picture.Base64)
	if err != nil {
		return err
	}
	return path.Save(content)
}
