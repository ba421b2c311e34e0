// Package checkpoints stores what sessions need in order to go on after their daemon has died, or their client has left.
package checkpoints

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/session/logins"
)

const (
	version = 1
	// MaxAge is how long a checkpoint lasts after it was last saved.
	MaxAge = 24 * time.Hour
	// PruneInterval is how often stale checkpoints are removed, and so how often a live session saves an unchanged one.
	PruneInterval = time.Hour
	maxInMemory   = 64
)

// ErrInUse means that a live session has the key.
var ErrInUse = errors.New("another client is using it")

// Checkpoint is one session's state.
type Checkpoint struct {
	Version int `json:"version"`
	// Storage tells which options its logins came from. They are given only to a session with the same.
	Storage string `json:"storage"`
	// Restarts is the session's, so that the next one's ids differ from its own.
	Restarts  int                `json:"restarts"`
	Contexts  map[string]Context `json:"contexts"`
	Pages     []string           `json:"pages"`
	Downloads []Download         `json:"downloads"`
}

// Context is one of a session's browser contexts.
type Context struct {
	IsFork bool               `json:"isFork"`
	Logins *logins.Checkpoint `json:"logins"`
}

// Download is one that was under way.
type Download struct {
	Name string `json:"name"`
	File string `json:"file"`
}

// Store is a daemon's checkpoints. Its zero value is ready to use.
type Store struct {
	mu       sync.Mutex // guards the fields below
	held     map[string]chan struct{}
	inMemory map[string]remembered
}

type remembered struct {
	checkpoint *Checkpoint
	saved      time.Time
}

// Slot is one session's hold on a key.
type Slot struct {
	store      *Store
	key        string
	isInMemory bool
}

// Hold waits until no other session has the key, or fails with ErrInUse when ctx ends. With inMemory, nothing is written to the disk.
func (s *Store) Hold(ctx context.Context, key string, inMemory bool) (*Slot, error) {
	for {
		s.mu.Lock()
		if s.held == nil {
			s.held, s.inMemory = map[string]chan struct{}{}, map[string]remembered{}
		}
		released := s.held[key]
		if released == nil {
			s.held[key] = make(chan struct{})
		}
		s.mu.Unlock()
		if released == nil {
			return &Slot{s, key, inMemory}, nil
		}
		if wait.For(ctx, released) != nil {
			return nil, ErrInUse
		}
	}
}

// Release lets another session hold the key.
func (slot *Slot) Release() {
	slot.store.mu.Lock()
	defer slot.store.mu.Unlock()
	close(slot.store.held[slot.key])
	delete(slot.store.held, slot.key)
}

// Load returns nil if there is no checkpoint, or only a stale one.
func (slot *Slot) Load() (*Checkpoint, error) {
	slot.store.mu.Lock()
	kept, found := slot.store.inMemory[slot.key]
	slot.store.mu.Unlock()
	if found && time.Since(kept.saved) < MaxAge {
		return kept.checkpoint, nil
	}
	path := paths.Checkpoint(slot.key)
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && time.Since(info.ModTime()) >= MaxAge {
		return nil, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var loaded Checkpoint
	if err = json.Unmarshal(content, &loaded); loaded.Version > version {
		return nil, fmt.Errorf("%s has version %d, and this cdmcp-mux reads version %d", path, loaded.Version, version)
	}
	if err != nil { // its text may quote a secret
		return nil, fmt.Errorf("%s is damaged", path)
	}
	return &loaded, nil
}

// Save replaces the checkpoint atomically.
func (slot *Slot) Save(checkpoint Checkpoint) error {
	checkpoint.Version = version
	if slot.isInMemory {
		slot.store.mu.Lock()
		defer slot.store.mu.Unlock()
		slot.store.inMemory[slot.key] = remembered{&checkpoint, time.Now()}
		return nil
	}
	encoded, err := json.Marshal(checkpoint)
	if err != nil {
		return err
	}
	return files.Save(paths.Checkpoint(slot.key), encoded)
}

// Discard deletes the checkpoint.
func (slot *Slot) Discard() error {
	slot.store.mu.Lock()
	delete(slot.store.inMemory, slot.key)
	slot.store.mu.Unlock()
	if err := os.Remove(paths.Checkpoint(slot.key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Prune deletes stale checkpoints, and the partial files of writes that a kill has interrupted.
func (s *Store) Prune() {
	s.mu.Lock()
	maps.DeleteFunc(s.inMemory, func(key string, kept remembered) bool {
		return s.held[key] == nil && (time.Since(kept.saved) >= MaxAge || len(s.inMemory) > len(s.held)+maxInMemory)
	})
	s.mu.Unlock()
	folder := filepath.Dir(paths.Checkpoint(""))
	entries, _ := os.ReadDir(folder) // it is missing before the first checkpoint
	for _, entry := range entries {
		life := MaxAge
		if !strings.HasSuffix(entry.Name(), ".json") {
			life = time.Minute
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) >= life {
			_ = os.Remove(filepath.Join(folder, entry.Name())) // the next pass tries again
		}
	}
}
