package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/chromedp/cdproto/page"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/browser/extbridge"
	"cdmcp-mux/internal/policy/hostname"
	"cdmcp-mux/internal/session/logins"
	"cdmcp-mux/internal/tab"
)

// maxOrigins bounds the origins that a session remembers having visited.
const maxOrigins = 200

// origins is where a session may have localStorage, which Chrome cannot list.
type origins struct {
	mu    sync.Mutex // taken under a tab's lock; nothing is called while it is held
	names map[string]bool
}

func (o *origins) note(url string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.names == nil {
		o.names = map[string]bool{}
	}
	if origin := logins.OriginOf(url); origin != "" && len(o.names) < maxOrigins {
		o.names[origin] = true
	}
}

func (o *origins) follow(t *tab.Tab) {
	t.Follow(tab.Follower{Event: func(_ *cdp.Session, event cdp.Event) {
		cdp.On(event, page.FrameNavigated, func(e *page.EventFrameNavigated) {
			if e.Frame.ParentID == "" {
				o.note(e.Frame.URL)
			}
		})
	}})
}

func (o *origins) list() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Sorted(maps.Keys(o.names))
}

// Logins returns what the session has for the sites that its pages have shown, and those sites.
// The rest is a copy of the profile's that may be stale by now.
func (s *Session) Logins(ctx context.Context) (state logins.State, sites []string, err error) {
	if s.Options.Launch.Extension {
		return state, nil, extbridge.BeyondExtension("Copying logins")
	}
	visited := s.visited.list()
	if s.Options.Launch.IsRunning() { // the person may have taken a tab to any site of theirs
		visited = slices.DeleteFunc(visited, func(origin string) bool { return s.Bars(origin) != nil })
	}
	if len(visited) == 0 {
		return state, nil, fmt.Errorf("session %s has not visited a site, so it has no logins", s.ID)
	}
	r, err := s.realm(ctx, "")
	if err != nil {
		return state, nil, err
	}
	if state, err = r.context.Jar().Read(ctx, visited); err != nil {
		return state, nil, err
	}
	for _, origin := range visited {
		sites = append(sites, hostname.Site(hostname.InBrowser(origin)))
	}
	theirs, rest := state.Split(sites)
	if s.Options.Launch.IsRunning() {
		theirs.Cookies = slices.DeleteFunc(theirs.Cookies, func(c logins.Cookie) bool { return !s.SeesCookiesOf(c.Domain) })
		return theirs, sites, nil // the rest is the person's
	}
	// An identity provider that was only redirected through leaves its cookies without a page.
	theirs.Cookies = append(theirs.Cookies, rest.CookiesMissingFrom(logins.State{Cookies: r.copied})...)
	return theirs, sites, nil
}

// KeepLogins saves the session's logins in its browser's profile, for later sessions, and returns their sites.
func (s *Session) KeepLogins(ctx context.Context) ([]string, error) {
	state, visited, err := s.Logins(ctx)
	if err != nil || len(state.Sites()) == 0 {
		return nil, err
	}
	profile, err := s.Profile(ctx)
	if err != nil {
		return nil, err
	}
	if _, _, err = profile.Replace(ctx, visited, state); err != nil {
		return nil, err
	}
	var names []string
	for _, site := range state.Sites() {
		names = append(names, site.Name)
	}
	return names, nil
}

// Profile is the logins that the session's browser keeps, for the person's commands.
type Profile struct{ profile *profile }

// Profile launches the browser if need be.
func (s *Session) Profile(ctx context.Context) (Profile, error) {
	if s.Options.Launch.IsRunning() {
		return Profile{}, errors.New("a running browser keeps its own logins. Sign in and out there")
	}
	err := s.whileSettingUp(ctx, func() error { return nil })
	if err != nil {
		return Profile{}, err
	}
	return Profile{&s.common.Load().profile}, nil
}

// Read returns all its logins.
func (p Profile) Read(ctx context.Context) (logins.State, error) { return p.profile.current(ctx) }

// Replace makes these the logins of the hosts, and adds them for any other. It returns what
// the hosts had before, and the cookies that the browser has refused.
func (p Profile) Replace(ctx context.Context, hosts []string, state logins.State) (before logins.State, refused []logins.Cookie, err error) {
	all, err := p.Read(ctx)
	if err != nil {
		return before, nil, err
	}
	before, _ = all.Split(hosts)
	gone := logins.State{Cookies: before.CookiesMissingFrom(state)}
	if len(state.Cookies)+len(state.Origins) == 0 { // signing out also clears what is not copied, such as IndexedDB
		gone.Origins = before.Origins
		for _, host := range hosts {
			gone.Origins = append(gone.Origins, logins.Origin{Origin: logins.OriginOf("https://" + host)})
		}
		gone.Origins = slices.DeleteFunc(gone.Origins, func(o logins.Origin) bool { return o.Origin == "" })
	}
	refused, err = p.profile.change(ctx, gone, state)
	return before, refused, err
}
