package session

import (
	"context"
	"slices"
	"strings"
	"sync"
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

// NoteFirst is Note for the cause of the notes that are waiting.
func (s *Session) NoteFirst(note string) {
	s.notes.mu.Lock()
	defer s.notes.mu.Unlock()
	s.notes.pending = slices.Insert(s.notes.pending, 0, note)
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
		ctx, cancel := context.WithTimeout(context.Background(), checkpointInterval)
		defer cancel()
		contexts, _ := s.Contexts.checkpoint(ctx, false) // only to name what it lacks
		updates.Notes = append(updates.Notes, "the browser has ended, and with it these pages: "+strings.Join(lostURLs, ", "), describeRestore(contexts))
	}
	return updates
}
