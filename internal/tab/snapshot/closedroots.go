package snapshot

import (
	"context"
	"strings"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab/isolatedworld"
)

const (
	closedRootMarkup = `<template shadowrootmode="closed"`
	// pillTag starts the name of the pill's host, whose root is not the page's.
	pillTag = "cdmcp-mux-pill-"
	// describeDepth keeps a reply within the nesting that Chrome can encode.
	describeDepth = 40
	// largeMarkup is the size from which a census is the cheaper probe.
	largeMarkup = 100_000
)

// rootProbe tells whether there are closed shadow roots that the scripts don't know. Finding them
// takes a description of every node; counting them in the markup costs a small part of that.
type rootProbe struct {
	markup *cdp.Reply[dom.GetOuterHTMLResult]
	known  *isolatedworld.Reply[int] // nil if the scripts know none
}

// startRootProbe returns a function that hands the closed roots over if there are new ones, and reports whether it did.
func (d *Document) startRootProbe() (learn func(context.Context) (bool, error), drop func()) {
	if !d.isLarge || !d.isTop {
		probe := d.askForMarkup()
		return func(ctx context.Context) (bool, error) { return d.learnRoots(ctx, probe) }, probe.drop
	}
	census := d.startCensus()
	return func(ctx context.Context) (bool, error) {
		if census.agrees(ctx) {
			return false, nil
		}
		probe := d.askForMarkup()
		defer probe.drop()
		return d.learnRoots(ctx, probe)
	}, census.drop
}

func (d *Document) askForMarkup() rootProbe {
	probe := rootProbe{markup: cdp.Start(d.world.Session, dom.GetOuterHTML, dom.GetOuterHTMLParams{ObjectID: d.handle, IncludeShadowDOM: new(true)})}
	if d.hasClosedRoots {
		probe.known = isolatedworld.Start[int](d.world, "countClosedRoots")
	}
	return probe
}

func (p rootProbe) drop() {
	p.markup.Drop()
	if p.known != nil {
		p.known.Drop()
	}
}

func (d *Document) learnRoots(ctx context.Context, probe rootProbe) (bool, error) {
	markup, err := probe.markup.Wait(ctx)
	if err != nil {
		return false, err
	}
	d.isLarge = d.isLarge || len(markup.OuterHTML) > largeMarkup
	var known int
	if probe.known != nil {
		if known, err = probe.known.Wait(ctx); err != nil {
			return false, err
		}
	}
	apparent := strings.Count(markup.OuterHTML, closedRootMarkup) - strings.Count(markup.OuterHTML, "</"+pillTag)
	if apparent == known+d.lookalikes {
		return false, nil
	}
	roots, err := d.findClosedRoots(ctx)
	if err != nil {
		return false, err
	}
	if err := d.world.HandOver(ctx, roots, "addClosedRoots"); err != nil {
		return false, err
	}
	d.hasClosedRoots = d.hasClosedRoots || len(roots) > 0
	d.lookalikes = max(0, apparent-len(roots))
	return true, nil
}

func (d *Document) findClosedRoots(ctx context.Context) ([]cdptypes.BackendNodeID, error) {
	var roots []cdptypes.BackendNodeID
	var pending []*cdp.Reply[dom.DescribeNodeResult]
	describe := func(params dom.DescribeNodeParams) {
		params.Depth, params.Pierce = new(int64(describeDepth)), new(true)
		pending = append(pending, cdp.Start(d.world.Session, dom.DescribeNode, params))
	}
	var search func(*cdptypes.Node)
	search = func(node *cdptypes.Node) {
		if strings.HasPrefix(node.LocalName, pillTag) {
			return
		}
		if node.ChildNodeCount > 0 && len(node.Children) == 0 {
			describe(dom.DescribeNodeParams{BackendNodeID: node.BackendNodeID})
			return
		}
		if node.ShadowRootType == cdptypes.ShadowRootTypeClosed {
			roots = append(roots, node.BackendNodeID)
		}
		for _, root := range node.ShadowRoots {
			if root.ShadowRootType != cdptypes.ShadowRootTypeUserAgent {
				search(root)
			}
		}
		for _, child := range node.Children {
			search(child)
		}
	}

	var failure error
	for describe(dom.DescribeNodeParams{ObjectID: d.handle}); len(pending) > 0; pending = pending[1:] {
		described, err := pending[0].Wait(ctx)
		if err == nil {
			described.Node.ChildNodeCount = int64(len(described.Node.Children)) // never ask for it twice
			search(described.Node)
		} else if !cdp.Refused(err) { // a refusal is for a node that has gone meanwhile
			failure = err
		}
	}
	return roots, failure
}
