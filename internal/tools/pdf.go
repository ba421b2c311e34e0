package tools

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/chromedp/cdproto/page"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/files"
)

func pdfTools() []*Tool {
	return []*Tool{
		{Name: "save_pdf", Description: "Print the page to a PDF file.",
			Needs: needs(config.Debugging), page: readLocked, timeout: longTimeout, run: handle(savePDF)},
	}
}

type pdfArguments struct {
	FilePath        files.Path `json:"filePath,omitzero" path:"write" ext:".pdf"`
	Paper           string     `json:"paper,omitempty" enum:"Letter,Legal,Tabloid,A3,A4,A5"`
	Landscape       bool       `json:"landscape,omitempty"`
	PrintBackground bool       `json:"printBackground,omitempty"`
	PageRanges      string     `json:"pageRanges,omitempty" help:"Such as 1-3,5"`
}

const millimetresPerInch = 25.4

// papers are in inches.
var papers = map[string]struct{ width, height float64 }{
	"Letter": {8.5, 11}, "Legal": {8.5, 14}, "Tabloid": {11, 17},
	"A3": {297 / millimetresPerInch, 420 / millimetresPerInch},
	"A4": {210 / millimetresPerInch, 297 / millimetresPerInch},
	"A5": {148 / millimetresPerInch, 210 / millimetresPerInch},
}

func savePDF(ctx context.Context, c *call, args pdfArguments) error {
	path := cmp.Or(args.FilePath, c.session.ScratchFile("page", ".pdf"))
	defer c.tab.HideOverlay(ctx)()
	s, paper := c.tab.Session(), papers[args.Paper]
	printed, err := cdp.Call(ctx, s, page.PrintToPDF, page.PrintToPDFParams{
		PaperWidth: paper.width, PaperHeight: paper.height, PreferCSSPageSize: new(args.Paper == ""),
		Landscape: &args.Landscape, PrintBackground: &args.PrintBackground, PageRanges: args.PageRanges,
		TransferMode: page.PrintToPDFTransferModeReturnAsStream,
	})
	if cdp.Refused(err) && args.PageRanges != "" {
		return fmt.Errorf("%w. Give pageRanges such as 1-3,5 within the document, or leave it out", err)
	}
	if err != nil {
		return err
	}
	defer cdp.CloseStream(s, printed.Stream)
	if err := path.SaveFrom(func(w io.Writer) error { return cdp.CopyStream(ctx, s, printed.Stream, w) }); err != nil {
		return err
	}
	c.header.add("Saved PDF to %s.", path)
	return nil
}
