package session

import (
	"context"
	"errors"
	"fmt"

	"cdmcp-mux/internal/browser/extbridge"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/session/logins"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/upstream"
)

// whileSettingUp runs f with the set-up turn, in a browser that runs.
func (s *Session) whileSettingUp(ctx context.Context, f func() error) error {
	turn := s.setUp.Join()
	defer turn.Done()
	if err := turn.Wait(ctx); err != nil {
		return err
	}
	if err := s.enterBrowser(ctx); err != nil {
		return err
	}
	return f()
}

// realm returns the named context, which is made at first use.
func (s *Session) realm(ctx context.Context, name string) (r *realm, err error) {
	err = s.whileSettingUp(ctx, func() (err error) {
		r, err = s.findRealm(ctx, name)
		return err
	})
	return r, err
}

func (s *Session) findRealm(ctx context.Context, name string) (*realm, error) {
	if r := s.realms[name]; r != nil {
		return r, nil
	}
	if name != "" && s.Options.Launch.Extension {
		return nil, extbridge.BeyondExtension("An isolated context")
	}
	if len(s.realms) >= MaxPages {
		return nil, fmt.Errorf("this session has %d isolated contexts, which is its limit. Use one of their names", MaxPages)
	}
	shared := s.common.Load()
	r, err := s.newRealm(ctx, shared, name)
	if err != nil {
		return nil, err
	}
	r.assign(s, name, tab.Settings{
		Viewport: s.Options.Viewport, AcceptInsecureCerts: s.Options.AcceptInsecureCerts, KeptNavigations: s.Options.MaxNavigationSaved,
		UIDs: &s.uids, Clipboard: clipboard{shared, s}, CheckFile: s.CheckURL, CheckSite: s.ask,
		URLs: tab.URLPatterns{Allowed: s.Options.AllowedURLs, Blocked: s.Options.BlockedURLs},
	})
	s.realms[name] = r
	return r, nil
}

// newRealm gives the session's main context the storage that it has asked for. A named one starts empty.
func (s *Session) newRealm(ctx context.Context, shared *common, name string) (r *realm, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, storageTimeout, errors.New("the browser did not hand over the profile's logins. Try again"))
	defer cancel()
	var start logins.State
	switch {
	case name != "":
	case s.Options.Storage == config.Shared:
		if err := shared.profile.join(ctx, &s.visited); err != nil {
			return nil, err
		}
		return profileRealm(shared.browser), nil
	case s.Options.Storage == config.Fork:
		if start, err = shared.profile.current(ctx); err != nil {
			return nil, err
		}
		if s.Options.LoginSites != nil {
			start, _ = start.Split(s.Options.LoginSites)
		}
	}
	if s.Options.ProxyServer == "" {
		r = shared.takeSpare(ctx, start.Origins)
	}
	if r != nil {
		start.Origins = nil
	} else if r, err = newRealm(shared.browser, s.Options.ProxyServer); err != nil {
		return nil, err
	}
	if _, err := r.context.Jar().Write(ctx, start); err != nil {
		r.context.Dispose()
		return nil, err
	}
	r.copied = start.Cookies
	return r, nil
}

// enterBrowser makes sure of a lease on a browser that runs. The caller has the set-up turn.
func (s *Session) enterBrowser(ctx context.Context) error {
	if s.ended {
		return errEnded
	}
	if s.lease != nil && s.lease.Browser.Root().Err() == nil {
		return nil
	}
	s.leaveBrowser()
	request := upstream.Request{Launch: s.Options.Launch, Client: s.environment}
	request.Launch.ExtensionName = s.wantedExtension()
	lease, err := s.host.pool.Acquire(ctx, request, s.label())
	if err != nil {
		return err
	}
	s.lease = lease
	s.common.Store(s.host.commonOf(lease.Browser))
	if lease.Notice != "" {
		s.Note(lease.Notice)
	}
	return nil
}
