package text

import (
	"strings"
	"sync"
)

// Tail keeps the last Limit bytes that a child process has printed.
type Tail struct {
	Limit int
	mu    sync.Mutex
	kept  []byte
}

func (t *Tail) Write(more []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, more...)
	t.kept = t.kept[max(0, len(t.kept)-t.Limit):]
	return len(more), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.kept), ""))
}
