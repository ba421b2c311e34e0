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
	// overlayTag is the tag prefix of our overlay's host, whose shadow root is not page content.
	overlayTag = "cdmcp-mux-pill-"
	// describeDepth keeps a reply within the nesting that Chrome can encode.
	describeDepth = 40
	// largeMarkup is the HTML size above which counting nodes is cheaper than fetching the HTML.
	largeMarkup = 100_000
)

// rootProbe detects closed shadow roots that the scripts do not know. Locating them takes
// DOM.describeNode on the whole tree, so they are first counted in the HTML, which is much cheaper.
type rootProbe struct {
	markup *cdp.Reply[dom.GetOuterHTMLResult]
	known  *isolatedworld.Reply[int] // nil if the scripts know none
}

// startRootProbe starts looking for new closed roots. learn passes any to the scripts, and reports whether it did.
func (d *Document) startRootProbe() (learn func(context.Context) (bool, error), drop func()) {
	if !d.isLarge || !d.isTop {
		probe := d.requestMarkup()
		return func(ctx context.Context) (bool, error) { return d.learnRoots(ctx, probe) }, probe.drop
	}
	count := d.startNodeCount()
	return func(ctx context.Context) (bool, error) {
		if count.agrees(ctx) {
			return false, nil
		}
		probe := d.requestMarkup()
		defer probe.drop()
		return d.learnRoots(ctx, probe)
	}, count.drop
}

func (d *Document) requestMarkup() rootProbe {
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
	apparent := strings.Count(markup.OuterHTML, closedRootMarkup) - strings.Count(markup.OuterHTML, "</"+overlayTag)
	if apparent == known+d.falseRoots {
		return false, nil
	}
	roots, err := d.findClosedRoots(ctx)
	if err != nil {
		return false, err
	}
	if err := d.world.PassNodes(ctx, roots, "addClosedRoots"); err != nil {
		return false, err
	}
	d.hasClosedRoots = d.hasClosedRoots || len(roots) > 0
	d.falseRoots = max(0, apparent-len(roots))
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
		if strings.HasPrefix(node.LocalName, overlayTag) {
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
			described.Node.ChildNodeCount = int64(len(described.Node.Children)) // so that search does not describe it again
			search(described.Node)
		} else if !cdp.Refused(err) { // Chrome rejects a node that has been removed
			failure = err
		}
	}
	return roots, failure
}
