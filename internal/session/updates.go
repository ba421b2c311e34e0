package session

import (
	"slices"
	"strings"
	"sync"

	"cdmcp-mux/internal/config"
)

const maxNotes = 20

type notes struct {
	mu      sync.Mutex // taken under a tab's mutex; nothing is called while it is held
	pending []string
}

// Note adds a sentence to the client's next result.
func (s *Session) Note(note string) {
	n := &s.notes
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.pending) < maxNotes && !slices.Contains(n.pending, note) {
		n.pending = append(n.pending, note)
	}
}

// Updates is what has happened since the client's last result.
type Updates struct {
	Notes     []string
	Opened    []*Page
	Downloads []Download
}

// TakeUpdates returns each update once.
func (s *Session) TakeUpdates() Updates {
	opened, lostURLs := s.Pages.takeUpdates()
	updates := Updates{Opened: opened, Downloads: s.downloads.takeUpdates()}
	s.notes.mu.Lock()
	updates.Notes, s.notes.pending = s.notes.pending, nil
	s.notes.mu.Unlock()
	if len(lostURLs) > 0 {
		lost := "the browser has ended, and with it this session's cookies and these pages: "
		if s.Options.Storage == config.Shared {
			lost = "the browser has ended, and with it these pages: "
		}
		updates.Notes = append(updates.Notes, lost+strings.Join(lostURLs, ", "))
	}
	return updates
}
