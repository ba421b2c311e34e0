package tab

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	cdptypes "github.com/chromedp/cdproto/cdp"
	cdpio "github.com/chromedp/cdproto/io"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab/isolatedworld"
	"cdmcp-mux/internal/tab/pagelog"
	"cdmcp-mux/internal/tab/pdftext"
)

//go:embed mainworld/viewerfile.js
var viewerFileScript string

const (
	// viewerTimeout is how long the viewer's frame may take to appear. Some browsers keep it from us.
	viewerTimeout  = 5 * time.Second
	pdfLoadTimeout = 30 * time.Second
)

var (
	errPDFTooLarge = fmt.Errorf("it is larger than %d MB", pdftext.MaxBytes>>20)
	errPDFNotHad   = errors.New("the browser has not handed over the file")
)

// pdfFile is a Blob with a PDF's bytes.
type pdfFile struct {
	session *cdp.Session
	blob    runtime.RemoteObjectID
}

// pdfFile prefers the viewer's copy: a second request cannot repeat a POST, a one-time link or a revoked blob: URL.
func (t *Tab) pdfFile(ctx context.Context, doc *document) (pdfFile, error) {
	var viewer *cdp.Session
	err := within(ctx, viewerTimeout, func(ctx context.Context) error {
		return t.await(ctx, func() bool {
			if f := t.viewerOf(doc.frame); f != nil {
				viewer = f.session
			}
			return viewer != nil
		})
	})
	if err != nil {
		return pdfFile{}, err
	}
	if viewer != nil {
		if file, err := viewersFile(ctx, viewer); !errors.Is(err, errPDFNotHad) {
			return file, err
		}
	}
	hops := t.Log.Chain(read(t, func() network.RequestID { return network.RequestID(doc.frame.loader) }))
	if len(hops) > 0 && hops[len(hops)-1].Method != http.MethodGet {
		return pdfFile{}, errPDFNotHad
	}
	return fetchedFile(ctx, doc.world)
}

// viewerOf returns the frame of Chromium's viewer within a PDF's frame, or nil. The caller holds t.mu.
func (t *Tab) viewerOf(pdf *frame) *frame {
	for _, f := range t.frames {
		if f.parent == pdf && strings.HasPrefix(f.url, pagelog.PDFViewer) {
			return f
		}
	}
	return nil
}

// inViewer reports whether the frame is the PDF viewer's, or lies within it. The caller holds t.mu.
func (f *frame) inViewer() bool {
	return f != nil && (strings.HasPrefix(f.url, pagelog.PDFViewer) || f.parent.inViewer())
}

// isViewerSession reports whether a CDP session is that of the PDF viewer or its plugin, whose requests and messages are not the page's.
func (t *Tab) isViewerSession(s *cdp.Session) bool {
	if s == t.session {
		return false
	}
	return read(t, func() bool {
		for _, f := range t.frames {
			if f.session == s && f.inViewer() {
				return true
			}
		}
		return false
	})
}

func viewersFile(ctx context.Context, viewer *cdp.Session) (pdfFile, error) {
	got, err := cdp.Call(ctx, viewer, runtime.Evaluate, runtime.EvaluateParams{
		Expression:   fmt.Sprintf("(%s)(%d, %d)", viewerFileScript, pdftext.MaxBytes, pdfLoadTimeout.Milliseconds()),
		AwaitPromise: new(true),
	})
	if err != nil || got.ExceptionDetails != nil {
		return pdfFile{}, errPDFNotHad
	}
	if got.Result.ObjectID != "" {
		return pdfFile{viewer, got.Result.ObjectID}, nil
	}
	switch reason, _ := cdp.Decode[string](got.Result.Value); reason {
	case "large":
		return pdfFile{}, errPDFTooLarge
	case "encrypted":
		return pdfFile{}, errPDFLocked
	case "damaged":
		return pdfFile{}, pdftext.ErrUnreadable
	default:
		return pdfFile{}, errPDFNotHad
	}
}

func fetchedFile(ctx context.Context, w *isolatedworld.World) (pdfFile, error) {
	blob, err := w.Keep(ctx, "fetchOwnFile", pdftext.MaxBytes, pdfLoadTimeout.Milliseconds())
	if err != nil || blob == "" {
		return pdfFile{}, errPDFNotHad
	}
	file := pdfFile{w.Session, blob}
	if size, _ := isolatedworld.Call[int](ctx, w, "sizeOf", blob); size > pdftext.MaxBytes { // copyTo reports a document that has gone
		file.release()
		return pdfFile{}, errPDFTooLarge
	}
	return file, nil
}

type blobParams struct {
	ObjectID runtime.RemoteObjectID `json:"objectId"`
}

// resolveBlob is missing from cdproto.
var resolveBlob = cdptypes.Command[blobParams, struct {
	UUID string `json:"uuid"`
}]{Method: "IO.resolveBlob"}

func (f pdfFile) copyTo(ctx context.Context, to io.Writer) error {
	resolved, err := cdp.Call(ctx, f.session, resolveBlob, blobParams{ObjectID: f.blob})
	if err != nil {
		return errPDFNotHad
	}
	stream := cdpio.StreamHandle("blob:" + resolved.UUID)
	defer cdp.CloseStream(f.session, stream)
	return cdp.CopyStream(ctx, f.session, stream, to)
}

func (f pdfFile) release() {
	cdp.Post(f.session, runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: f.blob})
}
