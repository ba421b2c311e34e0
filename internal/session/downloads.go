package session

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/browser"

	"cdmcp-mux/internal/browser/cdp"
)

// maxDownloads bounds the downloads that are under way, or that the client has not been told of.
const maxDownloads = 100

// Download is a file that a page has started to download.
type Download struct {
	Name string
	// Path is where it is, once it is complete.
	Path   string
	Failed bool
}

type download struct {
	Download
	over      chan struct{}
	inProfile bool // Chrome names it, in the person's own folder
	finishing bool
	announced bool // as under way
}

// downloadBegan hears of every session's downloads, and takes those of its own frames.
func (s *Session) downloadBegan(e *browser.EventDownloadWillBegin) {
	for _, entry := range s.pages.Peek().Entries {
		t := entry.Page.Tab
		if !t.HasFrame(e.FrameID) {
			continue
		}
		d := &download{Download: Download{Name: filepath.Base(cmp.Or(e.SuggestedFilename, "download"))}, over: make(chan struct{}), inProfile: t.Context == ""}
		s.mu.Lock()
		known, full := s.downloads[e.GUID] != nil, len(s.downloads) >= maxDownloads
		if !known && !full {
			s.downloads[e.GUID] = d
		}
		s.mu.Unlock()
		switch {
		case known: // through another of the session's contexts
		case full:
			s.Note(fmt.Sprintf("downloads beyond %d at a time were cancelled.", maxDownloads))
			cdp.Post(t.Session().Root(), browser.CancelDownload, browser.CancelDownloadParams{GUID: e.GUID, BrowserContextID: t.Context})
		default:
			t.DownloadBegan(d.over)
			s.shareDownload(entry.Page, e, d)
		}
	}
}

func (s *Session) downloadProgressed(e *browser.EventDownloadProgress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.downloads[e.GUID]
	if d == nil || d.finishing || e.State == browser.DownloadProgressStateInProgress {
		return
	}
	d.finishing = true
	go func() { // the reader must not wait for the disk
		defer close(d.over)
		var path string
		switch {
		case e.State != browser.DownloadProgressStateCompleted:
		case d.inProfile:
			path = cmp.Or(e.FilePath, "the browser's download folder")
		default:
			path = giveName(filepath.Join(s.scratch, e.GUID), d.Name)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		d.Path, d.Failed = path, path == ""
	}()
}

// giveName renames a download, which Chrome has saved under its GUID, and returns where it is now.
func giveName(saved, name string) string {
	extension := filepath.Ext(name)
	stem := filepath.Join(filepath.Dir(saved), strings.TrimSuffix(name, extension))
	path := stem + extension
	for n := 2; ; n++ {
		err := os.Link(saved, path) // unlike a rename, it replaces nothing
		switch {
		case err == nil:
			_ = os.Remove(saved) // a second name does no harm
			return path
		case !errors.Is(err, fs.ErrExist):
			return saved
		}
		path = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
}

// takeDownloads returns those that have begun or ended since the last time. The caller holds s.mu.
func (s *Session) takeDownloads() (news []Download) {
	for guid, d := range s.downloads {
		over := d.Path != "" || d.Failed
		if over || !d.announced {
			news = append(news, d.Download)
		}
		d.announced = true
		if over {
			delete(s.downloads, guid)
		}
	}
	slices.SortFunc(news, func(a, b Download) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path)) })
	return news
}
