// Package extbridge tracks the Chrome profiles whose extension is connected to the daemon, and presents each as a CDP connection.
package extbridge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/wire"
)

const (
	// RedialInterval is how often a native host looks for a daemon while there is none.
	RedialInterval = 200 * time.Millisecond
	// startupGrace is the time that all running native hosts need to find a new daemon.
	startupGrace = 3 * RedialInterval
	// connectTimeout is how long a call waits for an extension to connect or reconnect.
	connectTimeout = 4 * time.Second
	maxProfiles    = 32
)

// ErrAbsent means that the profile that a session wants is not connected.
var ErrAbsent = errors.New("the Chrome extension is not connected")

// Hub is a daemon's connected profiles.
type Hub struct {
	graceEnd time.Time

	mu       sync.Mutex          // guards the fields below; lock order: Hub.mu, then link.mu
	profiles map[string]*Profile // by run id, because a copied profile has the same id as the original
	changed  chan struct{}       // closed when a profile joins
}

// NewHub returns a hub without profiles.
func NewHub() *Hub {
	return &Hub{graceEnd: time.Now().Add(startupGrace), profiles: map[string]*Profile{}, changed: make(chan struct{})}
}

// Join returns the profile for a native host to serve. isNew is false if only the extension's worker has restarted.
func (h *Hub) Join(about wire.Extension) (p *Profile, isNew bool, err error) {
	if about.Bridge != wire.BridgeVersion {
		return nil, false, errors.New("the extension and the daemon are of different versions. Run cdmcp-mux extension install, and reload the extension at chrome://extensions")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, earlier := range h.live() {
		if was := earlier.Info(); was.ID == about.ID && was.Run != about.Run && !earlier.link.hasPeer() {
			earlier.Conn.Close()
		}
	}
	if len(h.live()) >= maxProfiles && h.profiles[about.Run] == nil {
		return nil, false, fmt.Errorf("%d Chrome profiles are connected, which is the limit. Turn the extension off in one", maxProfiles)
	}
	if isNew = h.profiles[about.Run] == nil; isNew {
		h.profiles[about.Run] = newProfile()
	}
	p = h.profiles[about.Run]
	p.about.Store(&about)
	close(h.changed)
	h.changed = make(chan struct{})
	return p, isNew, nil
}

// live drops disconnected profiles and returns the rest, sorted by name. The caller holds h.mu.
func (h *Hub) live() []*Profile {
	maps.DeleteFunc(h.profiles, func(_ string, p *Profile) bool { return p.Conn.Root().Err() != nil })
	return slices.SortedFunc(maps.Values(h.profiles), func(a, b *Profile) int { return strings.Compare(a.Info().Name, b.Info().Name) })
}

// await waits up to connectTimeout for a matching profile. It returns the matches and the names of the other profiles.
func (h *Hub) await(ctx context.Context, matches func(wire.Extension) bool) (found []*Profile, others []string) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	_ = wait.Sleep(ctx, time.Until(h.graceEnd)) // otherwise the first profile to connect would look like the only one
	for {
		h.mu.Lock()
		all, changed := h.live(), h.changed
		h.mu.Unlock()
		found, others = nil, nil
		for _, p := range all {
			if about := p.Info(); matches(about) {
				found = append(found, p)
			} else {
				others = append(others, about.Name)
			}
		}
		if len(found) > 0 || ctx.Err() != nil {
			return found, others
		}
		_ = wait.For(ctx, changed)
	}
}

// Connected describes the connected profiles, waiting briefly if there are none yet.
func (h *Hub) Connected(ctx context.Context) []wire.Extension {
	connected := []wire.Extension{}
	found, _ := h.await(ctx, func(wire.Extension) bool { return true })
	for _, p := range found {
		if p.link.awaitPeer(ctx) != nil {
			connected = append(connected, p.Info())
		}
	}
	return connected
}

// Find returns the profile with this name or id, or the only profile for "". An ambiguous match is an error.
func (h *Hub) Find(ctx context.Context, name string) (*Profile, error) {
	found, others := h.await(ctx, func(about wire.Extension) bool { return name == "" || about.Name == name || about.ID == name })
	var names []string
	for _, p := range found {
		names = append(names, p.Info().Name)
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case len(found) > 1 && name == "":
		return nil, fmt.Errorf("%d Chrome profiles are connected: %s. Ask the user which to use, and start with --extension=NAME", len(found), strings.Join(names, ", "))
	case len(found) > 1:
		return nil, fmt.Errorf("%d Chrome profiles are called %s. Rename one in the extension's popup", len(found), names[0])
	case len(others) > 0:
		return nil, fmt.Errorf("%w in this session's profile, only in: %s. Open that profile, or start with another --extension=NAME", ErrAbsent, strings.Join(others, ", "))
	}
	return nil, fmt.Errorf("%w. Open Chrome; if it has no cdmcp-mux extension yet, run cdmcp-mux extension install. cdmcp-mux extension status says what is missing", ErrAbsent)
}

// Close ends every profile's connection.
func (h *Hub) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.live() {
		p.Conn.Close()
	}
}
