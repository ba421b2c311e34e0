// Package session is what one client has in the browser: its contexts, pages, downloads and limits.
package session

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/policy/sites"
	"cdmcp-mux/internal/replay/journal"
	"cdmcp-mux/internal/wire"
	"cdmcp-mux/ownership"
	"cdmcp-mux/upstream"
)

// MaxSessions bounds the sessions of one daemon.
const MaxSessions = 256

const closePatience = 5 * time.Second

// Host is a daemon's sessions, and the browsers that they share.
type Host struct {
	log      *slog.Logger
	journal  *journal.Writer
	pool     *upstream.Pool
	registry ownership.Registry[*Page]
	rules    *sites.Rules
	scratch  *scratchFolders
	watchers watchers
	reserved atomic.Pointer[string] // see ReserveForPerson

	mu       sync.Mutex // guards the fields below; nothing is called while it is held
	lastID   int
	sessions map[*Session]struct{}
	commons  map[*upstream.Browser]*common
}

// NewHost returns a host that has launched nothing yet.
func NewHost(log *slog.Logger, calls *journal.Writer, socket paths.Socket) *Host {
	return &Host{log: log, journal: calls, pool: upstream.NewPool(log), rules: sites.Open(paths.Sites()), scratch: newScratchFolders(socket.Path),
		sessions: map[*Session]struct{}{}, commons: map[*upstream.Browser]*common{}}
}

func (h *Host) add(s *Session, log *slog.Logger) error {
	defer h.watchers.notify()
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.sessions) >= MaxSessions {
		return fmt.Errorf("the daemon has %d sessions, which is its limit. See them with cdmcp-mux status, and end some", MaxSessions)
	}
	h.lastID++
	s.number, s.ID = h.lastID, fmt.Sprintf("s%d", h.lastID)
	s.Log = log.With("session", s.ID)
	h.sessions[s] = struct{}{}
	return nil
}

func (h *Host) remove(s *Session) {
	defer h.watchers.notify()
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.sessions, s)
}

// Sessions returns the sessions, oldest first.
func (h *Host) Sessions() []*Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.SortedFunc(maps.Keys(h.sessions), func(a, b *Session) int { return a.number - b.number })
}

// Find returns the session with this id or name.
func (h *Host) Find(idOrName string) (*Session, error) {
	var found []*Session
	var ids []string
	for _, s := range h.Sessions() {
		if strings.EqualFold(s.ID, idOrName) {
			return s, nil
		}
		if strings.EqualFold(s.Name, idOrName) {
			found, ids = append(found, s), append(ids, s.ID)
		}
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("there is no session %q. See them with cdmcp-mux status", idOrName)
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("%d sessions are called %q. Use one's id: %s", len(found), idOrName, strings.Join(ids, ", "))
}

// privateFrom returns the folders that the session's tools must stay out of.
func (h *Host) privateFrom(s *Session) []string {
	ended := scratchIn(s.environment.TempDir)
	folders := append(slices.DeleteFunc(ended, func(dir string) bool { return dir == s.scratch }), paths.State(), paths.SnapProfiles())
	for _, other := range h.Sessions() {
		if other != s {
			folders = append(folders, other.scratch)
		}
		if dir := other.Options.Launch.UserDataDir; dir != "" {
			folders = append(folders, dir)
		}
	}
	return folders
}

// Status describes the browsers and the sessions. What the browser has not told when ctx ends is left empty.
func (h *Host) Status(ctx context.Context) ([]wire.BrowserStatus, []wire.SessionStatus) {
	sessions := []wire.SessionStatus{}
	for _, s := range h.Sessions() {
		sessions = append(sessions, s.Status(ctx))
	}
	return h.pool.Status(ctx), sessions
}

// Close shuts the browsers down, and returns once they have gone. Sessions that are ending
// get a moment first: they save the profile's logins, and close their tabs in a person's browser.
func (h *Host) Close() {
	patience := time.After(closePatience)
	for _, s := range h.Sessions() {
		select {
		case <-s.closed:
		case <-patience:
			h.pool.Close()
			return
		}
	}
	h.pool.Close()
}
