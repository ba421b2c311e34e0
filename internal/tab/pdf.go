package tab

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/tab/pdftext"
	"cdmcp-mux/internal/tab/snapshot"
)

const (
	// pdfWait is how long a snapshot waits for all its PDFs. Reading goes on after that, up to pdfTimeout.
	pdfWait    = 20 * time.Second
	pdfTimeout = 90 * time.Second
	maxPDFs    = 10
)

var (
	errPDFLocked  = errors.New("it is encrypted, and the viewer asks for its password")
	errPDFPending = errors.New("it is still being read")
)

// pdfReading is one attempt to read a document's PDF. Its other fields are valid once done is closed.
type pdfReading struct {
	done chan struct{}
	text pdftext.Text
	err  error
}

// pdfText returns the text of a document that is a PDF. It is read once, in the background, and needs no turn.
func (t *Tab) pdfText(ctx context.Context, doc *document) (pdftext.Text, error) {
	reading := t.startPDF(doc)
	select {
	case <-reading.done:
	case <-ctx.Done():
	}
	select {
	case <-reading.done:
		return reading.text, reading.err
	default:
		return pdftext.Text{}, errPDFPending
	}
}

func (t *Tab) startPDF(doc *document) *pdfReading {
	t.mu.Lock()
	defer t.mu.Unlock()
	if doc.pdf != nil {
		return doc.pdf
	}
	reading := &pdfReading{done: make(chan struct{}), err: pdftext.ErrUnreadable}
	doc.pdf = reading
	safe.Go(func() {
		defer close(reading.done)
		reading.text, reading.err = t.readPDF(doc)
		if errors.Is(reading.err, errPDFNotHad) || errors.Is(reading.err, errPDFLocked) { // these may pass
			t.update(func() { doc.pdf = nil })
		}
	})
	return reading
}

func (t *Tab) readPDF(doc *document) (pdftext.Text, error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), pdfTimeout, errPDFNotHad)
	defer cancel()
	safe.Go(func() { // stop when the document goes
		_ = t.await(ctx, func() bool { return doc.frame.doc != doc || t.frames[doc.frame.id] == nil })
		cancel()
	})
	file, err := t.pdfFile(ctx, doc)
	if err != nil {
		return pdftext.Text{}, err
	}
	defer file.release()
	return pdftext.Extract(ctx, file.copyTo)
}

// shownPDF is a PDF's document, and its line in a snapshot.
type shownPDF struct {
	doc  *document
	root *snapshot.Node
}

// addPDFs fills in the PDFs that the walk has met.
func (w *snapshotWalk) addPDFs(ctx context.Context) {
	waiting, cancel := context.WithTimeout(ctx, pdfWait)
	defer cancel()
	for _, pdf := range w.pdfs[:min(len(w.pdfs), maxPDFs)] {
		w.tab.startPDF(pdf.doc)
	}
	for i, pdf := range w.pdfs {
		if i >= maxPDFs {
			pdf.root.AddNote("The page has too many PDFs. Take a snapshot of this one's uid")
			continue
		}
		text, err := w.tab.pdfText(waiting, pdf.doc)
		switch {
		case err == nil:
			pdf.root.AddPages(text.Pages, text.PageCount)
		case errors.Is(err, errPDFPending):
			pdf.root.AddNote("This PDF is still being read. Take another snapshot")
		default:
			pdf.root.AddNote("This PDF's text is left out: " + err.Error() + ". Try a screenshot")
		}
		if errors.Is(err, errPDFLocked) {
			w.addPasswordDialog(ctx, pdf)
		}
	}
}

// addPasswordDialog lists the viewer, in which a modal dialog hides everything else.
func (w *snapshotWalk) addPasswordDialog(ctx context.Context, pdf shownPDF) {
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	if viewer := read(w.tab, func() *frame { return w.tab.viewerOf(pdf.doc.frame) }); viewer != nil {
		if content, err := w.frame(ctx, viewer); err == nil {
			pdf.root.Children = append(pdf.root.Children, content.Children...)
		}
	}
}

// findInPDF returns the first of the texts that the PDF holds, or nil. Line breaks count as spaces.
func (t *Tab) findInPDF(ctx context.Context, doc *document, texts []string) *string {
	content, _ := t.pdfText(ctx, doc) // a snapshot says why there is none
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	all := squeeze(strings.Join(content.Pages, " "))
	if i := slices.IndexFunc(texts, func(text string) bool { return strings.Contains(all, squeeze(text)) }); i >= 0 {
		return &texts[i]
	}
	return nil
}
