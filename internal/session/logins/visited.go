package logins

import (
	"maps"
	"slices"
	"sync"
)

const maxVisited = 200

// Visited records the origins where a session may have localStorage, since Chrome cannot list them. Its zero value is ready to use.
type Visited struct {
	mu      sync.Mutex // taken under a tab's mutex; nothing is called while it is held
	origins map[string]bool
}

// Add notes the origin of a URL.
func (v *Visited) Add(url string) {
	origin := OriginOf(url)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.origins == nil {
		v.origins = map[string]bool{}
	}
	if origin != "" && len(v.origins) < maxVisited {
		v.origins[origin] = true
	}
}

// List returns the origins, sorted.
func (v *Visited) List() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Sorted(maps.Keys(v.origins))
}
