package tab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cdmcp-mux/internal/tab/isolatedworld"
	"cdmcp-mux/internal/tab/reading"
)

// maxReadBytes is the amount of text after which no more frames are read.
const maxReadBytes = 16 << 20

// Read returns the page with its frames as Markdown, or only the element with this uid.
func (t *Tab) Read(ctx context.Context, uid string, options reading.Options) (reading.Text, error) {
	walk := &readingWalk{tab: t}
	text, err := atUID(ctx, t, uid, func(doc *document, id int) (reading.Text, error) { return walk.text(ctx, doc, id, options) })
	slices.Sort(walk.notes)
	text.Notes = slices.Compact(walk.notes)
	return text, err
}

// Tables lists the tables in the page and its frames, or those at the element with this uid.
func (t *Tab) Tables(ctx context.Context, uid string) ([]reading.TableSummary, error) {
	walk := &readingWalk{tab: t}
	return atUID(ctx, t, uid, func(doc *document, id int) ([]reading.TableSummary, error) { return walk.tables(ctx, doc, id) })
}

// ReadTable reads one of the tables that Tables has listed.
func (t *Tab) ReadTable(ctx context.Context, uid string) (reading.Table, error) {
	return atUID(ctx, t, uid, func(doc *document, id int) (reading.Table, error) { return reading.ReadTable(ctx, doc.world, id) })
}

// atUID runs do with an element's document and id. Without a uid, those are the main document and 0.
func atUID[T any](ctx context.Context, t *Tab, uid string, do func(doc *document, id int) (T, error)) (result T, err error) {
	if uid == "" {
		return inDocument(ctx, t, t.main, func(doc *document) (T, error) { return do(doc, 0) })
	}
	e, err := t.element(uid)
	if err != nil {
		return result, err
	}
	if result, err = do(e.doc, e.id); isolatedworld.Gone(err) {
		err = errDocumentGone
	}
	return result, err
}

// readingWalk goes through a document and its frames.
type readingWalk struct {
	tab           *Tab
	frames, bytes int
	notes         []string
}

func (w *readingWalk) text(ctx context.Context, doc *document, id int, options reading.Options) (reading.Text, error) {
	if err := doc.findClosedRoots(ctx); err != nil {
		return reading.Text{}, err
	}
	text, err := reading.Read(ctx, doc.world, id, options)
	if err != nil {
		return text, err
	}
	if text.IsPDF {
		return w.pdf(ctx, doc), nil
	}
	w.notes, w.bytes = append(w.notes, text.Notes...), w.bytes+len(text.Markdown)
	inner := func(number int, options reading.Options) reading.Text {
		return inFrame(ctx, w, doc, number, func(ctx context.Context, doc *document) (reading.Text, error) { return w.text(ctx, doc, 0, options) })
	}
	if text.ContentFrame > 0 {
		options.Title = true // the tab has the outer document's
		if content := inner(text.ContentFrame-1, options); content.IsArticle && len(content.Markdown) > len(text.Markdown) {
			return content, nil
		} else if text.IsArticle && len(content.Markdown) > len(text.Markdown) {
			return w.text(ctx, doc, id, reading.Options{Links: options.Links})
		}
	}
	pieces := strings.Split(text.Markdown, reading.FrameMark)
	for i := 1; i < len(pieces); i += 2 {
		number, _ := strconv.Atoi(pieces[i]) // our script wrote it
		pieces[i] = inner(number, reading.Options{Links: options.Links}).Markdown
		if pieces[i] == "" {
			pieces[i-1] = strings.TrimSuffix(pieces[i-1], "\n\n")
		}
	}
	text.Markdown = strings.TrimSpace(strings.Join(pieces, ""))
	return text, context.Cause(ctx)
}

func (w *readingWalk) pdf(ctx context.Context, doc *document) reading.Text {
	ctx, cancel := context.WithTimeout(ctx, pdfWait)
	defer cancel()
	content, err := w.tab.pdfText(ctx, doc)
	switch {
	case errors.Is(err, errPDFPending):
		w.notes = append(w.notes, "A PDF is still being read. Read again")
	case err != nil:
		w.notes = append(w.notes, "A PDF's text is left out: "+err.Error()+". Try a screenshot")
	case strings.Join(content.Pages, "") == "":
		w.notes = append(w.notes, "A PDF has no text; it may be scanned. Take a screenshot to read it")
	default:
		if len(content.Pages) < content.PageCount {
			w.notes = append(w.notes, fmt.Sprintf("A PDF is too large or damaged; the pages from %d on are left out", len(content.Pages)+1))
		}
		markdown := reading.FromPages(content.Pages)
		w.bytes += len(markdown)
		return reading.Text{Markdown: markdown, IsArticle: true, IsPDF: true}
	}
	return reading.Text{}
}

func (w *readingWalk) tables(ctx context.Context, doc *document, id int) ([]reading.TableSummary, error) {
	if err := doc.findClosedRoots(ctx); err != nil {
		return nil, err
	}
	var list reading.TableList
	uids, err := w.tab.newUIDs(ctx, doc, func() (ids []int, err error) {
		list, err = reading.ListTables(ctx, doc.world, id)
		for _, table := range list.Tables {
			ids = append(ids, table.ID)
		}
		return ids, err
	})
	if err != nil {
		return nil, err
	}
	for i, uid := range uids {
		list.Tables[i].UID = fmt.Sprint("e", uid)
	}
	for number := range list.Frames {
		list.Tables = append(list.Tables, inFrame(ctx, w, doc, number, func(ctx context.Context, doc *document) ([]reading.TableSummary, error) { return w.tables(ctx, doc, 0) })...)
	}
	return list.Tables, context.Cause(ctx)
}

// inFrame runs do in one of the frames of a document's last answer. A frame that fails is noted, and gives the zero value.
func inFrame[T any](ctx context.Context, w *readingWalk, doc *document, number int, do func(context.Context, *document) (T, error)) (result T) {
	if w.frames++; w.frames > maxFrames || w.bytes > maxReadBytes {
		w.notes = append(w.notes, "The page has too many frames, or too large ones, and some are left out")
		return result
	}
	child, err := w.tab.childFrame(ctx, doc, reading.FrameElement, number)
	if err == nil && child != nil {
		// Only the first answer has a short limit: a frame that answers may hold a long text, or a PDF.
		probe, cancel := context.WithTimeoutCause(ctx, frameTimeout, errors.New("it does not answer"))
		defer cancel()
		result, err = inDocument(probe, w.tab, child, func(doc *document) (none T, err error) {
			if _, err := isolatedworld.Call[bool](probe, doc.world, "isLarge"); err != nil { // any cheap script will do
				return none, err
			}
			return do(ctx, doc)
		})
	}
	if err != nil {
		w.notes = append(w.notes, "A frame is left out: "+err.Error())
	}
	return result
}
