package tools

import (
	"context"
	"strings"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/tab"
)

// slimTools are all that --slim offers. Their results hold little but the answer.
func slimTools() []*Tool {
	return []*Tool{
		{Name: "navigate", Description: "Load a URL.",
			Needs: needs(config.Slim, config.Navigation), Effect: Destructive, page: replacedPage, limit: ownLimit, run: handle(slimNavigate)},
		{Name: "evaluate", Description: "Run a script in the page, and return its last value.",
			Needs: needs(config.Slim, config.Debugging, config.JavaScript), Effect: Destructive, page: actedPage, limit: longLimit, run: handle(slimEvaluate)},
		{Name: "screenshot", Description: "Save a picture of the viewport, and return its path.",
			Needs: needs(config.Slim, config.Debugging), Effect: ReadOnly, page: readPage, run: handle(slimScreenshot)},
	}
}

type slimNavigateArguments struct {
	URL string `json:"url" file:"url"`
}

func slimNavigate(ctx context.Context, c *call, args slimNavigateArguments) error {
	url := strings.TrimSpace(args.URL)
	err := c.session.CheckURL(ctx, url)
	if err == nil {
		err = c.navigate(ctx, tab.Navigation{Type: "url", URL: url})
	}
	if err != nil {
		return err
	}
	c.movedTo = ""
	c.lead.add("Navigated to %s.", text.URL(c.tab.URL()))
	return nil
}

type slimEvaluateArguments struct {
	Script string `json:"script"`
}

func slimEvaluate(ctx context.Context, c *call, args slimEvaluateArguments) error {
	value, _, err := c.evaluate(ctx, tab.Script{Source: args.Script, Dialogs: tab.Answer{Accept: true}, Settle: true})
	if err == nil {
		c.lead.add("%s", value)
	}
	return err
}

type slimScreenshotArguments struct {
	FilePath string `json:"filePath,omitempty" file:"path"`
}

func slimScreenshot(ctx context.Context, c *call, args slimScreenshotArguments) (err error) {
	shot := screenshotArguments{FilePath: args.FilePath}.shot(c.session.Options.Screenshot)
	path := c.session.ScratchFile("screenshot", "."+shot.Format)
	if args.FilePath != "" {
		if path, err = c.picturePath(ctx, args.FilePath, shot.Format); err != nil {
			return err
		}
	}
	picture, err := c.tab.Screenshot(ctx, shot)
	if err == nil {
		err = savePicture(path, picture)
	}
	if err == nil {
		c.lead.add("%s", path)
	}
	return err
}
