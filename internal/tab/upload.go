package tab

import (
	"context"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"cdmcp-mux/internal/browser/cdp"
)

// Upload hands files to a file input, or to the chooser that a click on the element opens.
func (t *Tab) Upload(ctx context.Context, uid string, files []string) (*Outcome, error) {
	e, err := t.element(uid)
	if err != nil {
		return nil, err
	}
	return t.act(ctx, func(ctx context.Context, a *action) error {
		defer e.doc.world.Release()
		doc := e.doc
		input, err := doc.world.Object(ctx, "fileInputOf", e.id)
		if err == nil && input == "" {
			doc, input, err = a.openChooser(ctx, e)
		}
		if err != nil {
			return err
		}
		if _, err := step[struct{}](ctx, doc, "planUpload", input, len(files)); err != nil {
			return err
		}
		a.watch(doc)
		return cdp.Do(ctx, doc.world.Session, dom.SetFileInputFiles, dom.SetFileInputFilesParams{Files: files, ObjectID: input})
	})
}

// openChooser clicks the element and returns the input behind the chooser that this opens.
func (a *action) openChooser(ctx context.Context, e element) (*document, runtime.RemoteObjectID, error) {
	t := a.tab
	for _, s := range t.FrameSessions() {
		cdp.Post(s, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true})
		defer cdp.Post(s, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{})
	}
	at, _, err := a.actionPoint(ctx, e, "click")
	if err == nil {
		err = t.click(ctx, at, 1)
	}
	if err == nil && read(t, func() bool { return a.chooser == nil }) {
		err = a.settleDocuments(ctx, a.watched, workTimeout)
	}
	if err != nil {
		return nil, "", err
	}
	var opened *page.EventFileChooserOpened
	var f *frame
	t.update(func() {
		if opened, a.chooser = a.chooser, nil; opened != nil {
			f = t.frames[opened.FrameID]
		}
	})
	if f == nil || opened.BackendNodeID == 0 {
		return nil, "", Obstacle("the element is not a file input, and clicking it opened no file chooser for one")
	}
	doc, err := t.document(ctx, f)
	if err != nil {
		return nil, "", err
	}
	input, err := doc.resolve(ctx, opened.BackendNodeID)
	return doc, input, err
}
