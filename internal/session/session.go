package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cdmcp-mux/internal/base/fifo"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/policy/secrets"
	"cdmcp-mux/internal/policy/sites"
	"cdmcp-mux/internal/replay/journal"
	"cdmcp-mux/internal/wire"
	"cdmcp-mux/ownership"
	"cdmcp-mux/upstream"
)

const maxNotes = 20

var errEnded = errors.New("the session has ended")

// Client is who a session is for.
type Client struct {
	Options     config.Options
	Environment wire.Environment
	Log         *slog.Logger
	// Restarts counts the daemons that the client has outlived.
	Restarts int
	// ForPerson says that no agent drives the session, so no site rule holds for it.
	ForPerson bool
	// Decorate runs in a goroutine of its own for each page that a person may see an agent drive.
	Decorate func(*Host, *Session, *Page)
	// Roots asks for the client's MCP roots.
	Roots func(ctx context.Context) ([]string, error)
}

// Session is one client's share of a browser.
type Session struct {
	ID      string
	Name    string
	Options config.Options
	Files   files.Rules
	Log     *slog.Logger
	Typed   secrets.Typed

	host        *Host
	number      int
	environment wire.Environment
	started     time.Time
	scratch     string // for downloads and long results; made at first use
	pages       *ownership.Table[*Page]
	uids        atomic.Int64
	closed      chan struct{}
	lastOut     atomic.Bool // see CloseWithBrowser
	visited     origins
	arrivals    fifo.Queue
	guests      guests
	forPerson   bool
	decorate    func(*Host, *Session, *Page)
	patterns    sites.Patterns
	oversight   oversight
	watchers    watchers

	setUp  fifo.Queue // guards the three fields below, and is held while the browser is asked
	lease  *upstream.Lease
	realms map[string]*realm // by isolatedContext
	ended  bool

	common atomic.Pointer[common] // the lease's

	mu        sync.Mutex // guards the fields below; the connection's reader takes it. Order: a tab's, Session.mu, the page table's
	client    string
	lastCall  *wire.CallStatus
	notes     []string
	lostURLs  []string
	downloads map[string]*download // by GUID, until the client has been told how each ended
	scratched int
}

// Open starts a session. It needs no browser until a call does.
func (h *Host) Open(client Client) (*Session, error) {
	env := client.Environment
	patterns, err := sites.Compile(client.Options.AllowedURLs, client.Options.BlockedURLs)
	if err != nil {
		return nil, err
	}
	s := &Session{
		forPerson:   client.ForPerson,
		decorate:    client.Decorate,
		patterns:    patterns,
		Name:        cmp.Or(client.Options.Name, filepath.Base(env.Dir)),
		Options:     client.Options,
		host:        h,
		environment: env,
		started:     time.Now(),
		scratch:     h.scratch.newFolder(env.TempDir),
		pages:       h.registry.NewTable(),
		closed:      make(chan struct{}),
		realms:      map[string]*realm{},
		downloads:   map[string]*download{},
	}
	s.oversight.driving, s.oversight.eject = context.WithCancelCause(context.Background())
	s.Files = files.Rules{
		Dir: env.Dir, Folders: append(slices.Clone(s.Options.Workspaces), env.TempDir), Roots: client.Roots,
		Unrestricted: s.Options.UnrestrictedPaths, Private: func() []string { return h.privateFrom(s) },
	}
	// The client may hold ids from earlier daemons, which must hit nothing here.
	s.pages.SkipIDs(client.Restarts * 10_000)
	s.uids.Store(int64(client.Restarts) * 10_000_000)
	if err := h.add(s, client.Log); err != nil {
		return nil, err
	}
	s.Log.Info("session started", "cwd", env.Dir)
	return s, nil
}

// Close closes the session's pages and drops its cookies and storage.
func (s *Session) Close() {
	turn := s.setUp.Join()
	defer turn.Done()
	_ = turn.Wait(context.Background()) // what it waits for is bounded, and the context never ends
	if s.ended {
		return
	}
	s.ended = true
	defer close(s.closed)
	s.undecorate(s.Peek().Entries...)
	if s.Ejected() {
		s.leavePagesToPerson()
	}
	s.leaveBrowser()
	s.host.remove(s)
	s.Log.Info("session ended")
}

// CloseWithBrowser is Close that also ends the browser, if nobody else is using it.
func (s *Session) CloseWithBrowser() {
	s.lastOut.Store(true)
	s.Close()
}

func (s *Session) leaveBrowser() {
	var disposing sync.WaitGroup
	for _, r := range s.realms {
		disposing.Go(r.context.Dispose)
	}
	disposing.Wait()
	if s.realms[""] != nil && s.Options.Storage == config.Shared {
		if err := s.common.Load().profile.leave(&s.visited); err != nil && s.lease.Browser.Root().Err() == nil {
			s.Log.Error("the profile's logins could not be saved", "error", err)
		}
	}
	clear(s.realms)
	if s.lease != nil {
		s.lease.Release()
		if s.lastOut.Load() {
			s.lease.CloseIfUnused()
		}
		s.lease = nil
	}
}

// Arrive takes a call's place in line. Calls find their pages, and queue for them, in this order.
func (s *Session) Arrive() *fifo.Turn { return s.arrivals.Join() }

// SetClient records what the client calls itself.
func (s *Session) SetClient(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.client = name
}

func (s *Session) label() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return fmt.Sprintf("session %s (%s)", s.ID, strings.TrimPrefix(s.client+" in "+s.environment.Dir, " "))
}

// BeginCall shows the call in the status until end is called.
func (s *Session) BeginCall(tool string) (end func()) {
	call := &wire.CallStatus{Tool: tool, Started: time.Now(), Running: true}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastCall = call
	return func() {
		s.mu.Lock()
		call.Running = false
		s.mu.Unlock()
		if c := s.common.Load(); c != nil {
			c.prepareSpare() // only now, or it would slow the call that took the last one
		}
	}
}

// Record writes a call to the journal as it starts, and to the journal and the log as it ends.
func (s *Session) Record(call *journal.Entry) {
	if err := s.host.journal.Write(call); err != nil {
		s.Log.Error("the journal cannot be written", "error", err)
	}
	if call.Status != journal.Running {
		s.Log.Info("call", "tool", call.Tool, "status", call.Status, "verdict", call.Verdict, "ms", call.Milliseconds)
	}
}

// Note leaves a sentence for the client's next result.
func (s *Session) Note(note string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.notes) < maxNotes && !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}

// News is what has happened since the client was last told.
type News struct {
	Notes     []string
	Opened    []*Page
	Downloads []Download
}

// TakeNews returns each piece of news once.
func (s *Session) TakeNews() News {
	s.sweep()
	s.mu.Lock()
	defer s.mu.Unlock()
	news := News{Notes: s.notes, Downloads: s.takeDownloads()}
	if len(s.lostURLs) > 0 {
		lost := "the browser has ended, and with it this session's cookies and these pages: "
		if s.Options.Storage == config.Shared {
			lost = "the browser has ended, and with it these pages: "
		}
		news.Notes = append(news.Notes, lost+strings.Join(s.lostURLs, ", "))
	}
	s.notes, s.lostURLs = nil, nil
	for _, entry := range s.pages.Peek().Entries {
		if page := entry.Page; !page.announced {
			page.announced = true
			news.Opened = append(news.Opened, page)
		}
	}
	return news
}

// Status describes the session. Titles that the browser has not told when ctx ends are left empty.
func (s *Session) Status(ctx context.Context) wire.SessionStatus {
	s.sweep()
	s.mu.Lock()
	status := wire.SessionStatus{ID: s.ID, Name: s.Name, Client: s.client, Storage: string(s.Options.Storage), Cwd: s.environment.Dir, Started: s.started, Pages: []wire.PageStatus{}}
	if s.lastCall != nil {
		status.LastCall = new(*s.lastCall)
	}
	listing := s.pages.Peek()
	s.mu.Unlock()
	status.Oversight = s.Oversight()
	for _, entry := range listing.Entries {
		t := entry.Page.Tab
		status.Pages = append(status.Pages, wire.PageStatus{ID: entry.ID, URL: t.URL(), Title: t.Title(ctx), Selected: entry.ID == listing.Selected})
	}
	return status
}
