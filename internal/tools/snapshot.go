package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	cdptypes "github.com/chromedp/cdproto/cdp"

	"cdmcp-mux/internal/base/feature"
	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/tab/snapshot"
)

// snapshotPart is the most bytes in one part of a snapshot. It leaves room in a result for the lines around a snapshot.
const snapshotPart = MaxText - 1500

func snapshotTools() []*Tool {
	return []*Tool{
		{Name: "take_snapshot", Description: "Read the page as text, with a uid for each element. Prefer it to a screenshot.",
			Needs: needs(config.Debugging), Effect: ReadOnly, page: readLocked, run: handle(takeSnapshot)},
		{Name: "wait_for", Description: "Wait for one of the texts, an element, a URL or a console message, then take a snapshot.",
			Needs: needs(config.Navigation), Effect: ReadOnly, page: readUnlockedLive, timeout: ownTimeout, run: handle(waitFor)},
	}
}

type snapshotArguments struct {
	UID         string     `json:"uid,omitempty" element:"true" help:"Only this subtree, such as main"`
	Query       string     `json:"query,omitempty" help:"Only lines with this text, in context"`
	Interactive bool       `json:"interactive,omitempty" help:"Only controls"`
	Viewport    bool       `json:"viewport,omitempty" help:"Only what is on the screen"`
	Diff        bool       `json:"diff,omitempty" help:"Only changes since the last snapshot"`
	Verbose     bool       `json:"verbose,omitempty" help:"With wrappers and link URLs"`
	PageIdx     int        `json:"pageIdx,omitempty" min:"0"`
	FilePath    files.Path `json:"filePath,omitzero" path:"write" ext:".txt"`
}

// longSnapshot is the parts of a tab's last snapshot, if it had several. The tab's turn guards it.
type longSnapshot struct {
	document cdptypes.LoaderID
	parts    []string
}

func takeSnapshot(ctx context.Context, c *call, args snapshotArguments) error {
	if args.Diff && (args.UID != "" || args.Viewport) {
		return invalid("diff", "compares whole pages, so it cannot go with uid or viewport")
	}
	if !args.FilePath.IsZero() {
		return c.saveSnapshot(ctx, args)
	}
	if args.PageIdx == 0 {
		return c.addSnapshot(ctx, args)
	}
	last := feature.Get[longSnapshot](&c.tab.Features)
	switch {
	case last.parts == nil || last.document != c.tab.Document():
		return errors.New("no snapshot of this document is waiting to be continued. Take one without pageIdx")
	case args.PageIdx >= len(last.parts):
		return fmt.Errorf("the snapshot's last part is pageIdx=%d", len(last.parts)-1)
	}
	c.addSnapshotPart(last.parts, args.PageIdx)
	return nil
}

func (c *call) saveSnapshot(ctx context.Context, args snapshotArguments) error {
	rendered, err := c.renderSnapshot(ctx, args, snapshot.UIDFirst)
	if err == nil {
		err = c.saveText(args.FilePath, strings.Join(rendered, "\n")+"\n")
	}
	if err == nil {
		c.header.add("Saved snapshot to %s.", args.FilePath)
	}
	return err
}

func (c *call) addSnapshot(ctx context.Context, args snapshotArguments) error {
	document := c.tab.Document()
	rendered, err := c.renderSnapshot(ctx, args, c.style())
	if err != nil {
		return err
	}
	if len(rendered) == 0 {
		return nil
	}
	parts := snapshot.Paginate(rendered, snapshotPart)
	last := feature.Get[longSnapshot](&c.tab.Features)
	if *last = (longSnapshot{}); len(parts) > 1 {
		*last = longSnapshot{document, parts}
	}
	c.addSnapshotPart(parts, 0)
	return nil
}

func (c *call) addSnapshotPart(parts []string, index int) {
	if !c.isQuiet() {
		c.body.add("## Latest page snapshot")
	}
	c.body.addVerbatim(strings.TrimSuffix(parts[index], "\n"))
	if index+1 < len(parts) {
		c.body.add("More: this is part %d of %d. To get part %d: %s%d", index+1, len(parts), index+2, c.word("Call take_snapshot with pageIdx=", "Run snap --page "), index+1)
	}
}

func (c *call) renderSnapshot(ctx context.Context, args snapshotArguments, style snapshot.Style) ([]string, error) {
	if args.Diff {
		args.Verbose = c.tab.DiffVerbosity(args.Verbose)
	}
	capture, err := c.tab.Snapshot(ctx, args.UID, args.Verbose, args.Query != "")
	if err != nil {
		return nil, err
	}
	if args.Viewport {
		if capture.Root, err = c.tab.InViewport(ctx, capture.Root); err != nil {
			return nil, err
		}
	}
	narrow := func(root *snapshot.Node) (_ *snapshot.Node, matches int) {
		if args.Interactive {
			root = snapshot.Interactive(root)
		}
		if args.Query == "" {
			return root, 0
		}
		return snapshot.Query(root, args.Query)
	}
	root, matches := narrow(capture.Root)
	if args.Query != "" && (matches == 0 || !c.isQuiet()) {
		c.header.add("%s with %q.", text.Count(matches, "line"), text.Cut(args.Query, 200, "…"))
	}
	switch {
	case !args.Diff:
	case capture.Previous == nil || capture.Previous.UID != root.UID:
		c.header.add("This document has no earlier snapshot to compare with, so here is all of it.")
	default:
		before, _ := narrow(capture.Previous)
		if changed := snapshot.Diff(before, root, style); len(changed) > 0 {
			return changed, nil
		}
		return []string{"Nothing has changed since the last snapshot."}, nil
	}
	if c.isQuiet() && !args.Verbose && args.FilePath.IsZero() {
		if root = snapshot.Compact(root); args.Query != "" {
			return snapshot.RenderMatches(root, style), nil
		}
	}
	return snapshot.Render(root, style), nil
}

// snapshotIfPossible adds a snapshot after an action. A failed snapshot is noted, and does not fail the action.
func (c *call) snapshotIfPossible(ctx context.Context) {
	ctx, stop := c.tab.WhileRunning(ctx)
	defer stop()
	if err := c.addSnapshot(ctx, snapshotArguments{}); err != nil && !errors.Is(err, tab.ErrDialog) {
		c.header.add("No snapshot could be taken: %s.", describe(err, c.inShell()))
	}
}
