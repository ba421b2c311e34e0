package tools

import (
	"cmp"
	"context"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/policy/secrets"
	"cdmcp-mux/internal/tab"
)

// slimTools are the only tools with --slim. Their results are minimal.
func slimTools() []*Tool {
	return []*Tool{
		{Name: "navigate", Description: "Load a URL.",
			Needs: needs(config.Slim, config.Navigation), Effect: Destructive, page: lockOnly, timeout: ownTimeout, run: handle(slimNavigate)},
		{Name: "evaluate", Description: "Run a script in the page, and return its last value.",
			Needs: needs(config.Slim, config.Debugging, config.JavaScript), Effect: Destructive, page: actLocked, timeout: longTimeout, run: handle(slimEvaluate)},
		{Name: "screenshot", Description: "Save a picture of the viewport, and return its path.",
			Needs: needs(config.Slim, config.Debugging), Effect: ReadOnly, page: readLocked, run: handle(slimScreenshot)},
	}
}

type slimNavigateArguments struct {
	URL string `json:"url" url:"page"`
}

func slimNavigate(ctx context.Context, c *call, args slimNavigateArguments) error {
	if err := c.navigate(ctx, tab.Navigation{Type: "url", URL: args.URL}); err != nil {
		return err
	}
	c.navigatedTo = ""
	c.header.add("Navigated to %s.", secrets.ShortURL(c.tab.URL()))
	return nil
}

type slimEvaluateArguments struct {
	Script string `json:"script"`
}

func slimEvaluate(ctx context.Context, c *call, args slimEvaluateArguments) error {
	value, _, err := c.evaluate(ctx, tab.Script{Source: args.Script, Dialogs: tab.Answer{Accept: true}, Settle: true})
	if err == nil {
		c.header.addVerbatim(text.Line(value))
	}
	return err
}

type slimScreenshotArguments struct {
	FilePath files.Path `json:"filePath,omitzero" path:"write"`
}

func (args *slimScreenshotArguments) prepare(options config.Options) error {
	args.FilePath = withFormat(args.FilePath, cmp.Or(formatOf(args.FilePath), options.Screenshot.Format))
	return nil
}

func slimScreenshot(ctx context.Context, c *call, args slimScreenshotArguments) error {
	shot := screenshotArguments{FilePath: args.FilePath}.shot(c.session.Options.Screenshot)
	path := cmp.Or(args.FilePath, c.session.ScratchFile("screenshot", "."+shot.Format))
	picture, err := c.tab.Screenshot(ctx, shot)
	if err == nil {
		err = savePicture(path, picture)
	}
	if err == nil {
		c.header.add("%s", path)
	}
	return err
}
