package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"cdmcp-mux/internal/policy/hostname"
	"cdmcp-mux/internal/session/logins"
	"cdmcp-mux/upstream"
)

// Logins is a session's cookies and localStorage.
type Logins struct {
	session *Session
	visited logins.Visited
}

// Read returns the logins of the sites that the session has visited, and those sites. Other sites' logins came from the profile, and may be stale.
func (l *Logins) Read(ctx context.Context) (state logins.State, sites []string, err error) {
	s := l.session
	if err := s.Browser().Require(upstream.FullProtocol, "Copying logins"); err != nil {
		return state, nil, err
	}
	visited, userOwned := l.visited.List(), s.Browser().Can(upstream.UserOwned)
	if userOwned { // the user may have taken a tab to any site
		visited = slices.DeleteFunc(visited, func(origin string) bool { return s.Policy.SiteError(origin) != nil })
	}
	if len(visited) == 0 {
		return state, nil, fmt.Errorf("session %s has not visited a site, so it has no logins", s.ID)
	}
	main, err := s.Contexts.get(ctx, MainContext)
	if err != nil {
		return state, nil, err
	}
	if state, err = main.Jar().Read(ctx, visited); err != nil {
		return state, nil, err
	}
	for _, origin := range visited {
		sites = append(sites, hostname.Site(hostname.InBrowser(origin)))
	}
	state, rest := state.Split(sites)
	if userOwned { // the other sites' cookies are the user's
		state.Cookies = slices.DeleteFunc(state.Cookies, func(c logins.Cookie) bool { return !s.Policy.SeesCookiesOf(c.Domain) })
	} else { // add new cookies of other sites: an identity provider sets them in a redirect, without showing a page
		state.Cookies = append(state.Cookies, rest.CookiesMissingFrom(logins.State{Cookies: main.copiedCookies})...)
	}
	return state, sites, nil
}

// Keep saves the logins in the browser's profile, for later sessions, and returns their sites.
func (l *Logins) Keep(ctx context.Context) (names []string, _ error) {
	state, visited, err := l.Read(ctx)
	if err != nil || len(state.Sites()) == 0 {
		return nil, err
	}
	profile, err := l.Profile(ctx)
	if err != nil {
		return nil, err
	}
	if _, _, err = profile.Replace(ctx, visited, state); err != nil {
		return nil, err
	}
	for _, site := range state.Sites() {
		names = append(names, site.Name)
	}
	return names, nil
}

// Resume ends an eject and every hand-off. With keepLogins it saves the logins first, because a session whose client has left then ends.
func (s *Session) Resume(ctx context.Context, keepLogins bool) (keptSites []string, err error) {
	if keepLogins {
		if keptSites, err = s.Logins.Keep(ctx); err != nil {
			return nil, fmt.Errorf("session %s still waits, because its logins were not kept: %w", s.ID, err)
		}
	}
	s.Oversight.Resume()
	return keptSites, nil
}

// Profile returns the logins that the session's browser keeps, and launches the browser if need be.
func (l *Logins) Profile(ctx context.Context) (*logins.Profile, error) {
	if l.session.Browser().Can(upstream.UserOwned) {
		return nil, errors.New("a running browser keeps its own logins. Sign in and out there")
	}
	if _, err := l.session.Contexts.Root(ctx); err != nil {
		return nil, err
	}
	return l.session.Contexts.state.Load().profile, nil
}
