package session

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/base/fifo"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/session/logins"
	"cdmcp-mux/upstream"
)

// storageTimeout bounds one copy of cookies and localStorage.
const storageTimeout = time.Minute

// profile is the logins in a browser's own profile.
//
// The browser has the truth. For one that we launch, a file beside its data
// repeats it: Chrome forgets session cookies when it exits, and cannot list the origins that have localStorage.
type profile struct {
	browser *upstream.Browser

	turns   fifo.Queue // guards the fields below, and is held while the browser is asked
	loaded  bool
	saved   logins.State
	anchor  target.ID
	sharers []*origins // where each session that may be changing it has been
}

func (p *profile) jar() logins.Jar { return logins.Jar{Browser: p.browser.Root()} }

// file is "" for a person's own browser, of which we keep nothing.
func (p *profile) file() string {
	if p.browser.Profile() == "" {
		return ""
	}
	return filepath.Join(p.browser.Profile(), "cdmcp-mux-logins.json")
}

// use runs f with the profile to itself, once the browser has what the file has.
func (p *profile) use(ctx context.Context, f func() error) error {
	turn := p.turns.Join()
	defer turn.Done()
	if err := turn.Wait(ctx); err != nil {
		return err
	}
	if !p.loaded && p.file() != "" {
		if err := p.restore(ctx); err != nil {
			return err
		}
	}
	p.loaded = true
	return f()
}

// restore gives the browser the cookies that it has forgotten.
func (p *profile) restore(ctx context.Context) (err error) {
	if p.saved, err = logins.Load(p.file()); err != nil || len(p.saved.Cookies) == 0 {
		return err
	}
	live, err := p.jar().Read(ctx, nil)
	if err == nil {
		_, err = p.jar().Write(ctx, logins.State{Cookies: p.saved.CookiesMissingFrom(live)})
	}
	return err
}

// keepOpen gives the profile a minimised window for the rest of the browser's
// life, because Chrome drops session cookies when a profile's last window closes.
func (p *profile) keepOpen(ctx context.Context) error {
	root := p.browser.Root()
	if p.file() == "" || p.anchor != "" && cdp.Do(ctx, root, target.GetTargetInfo, target.GetTargetInfoParams{TargetID: p.anchor}) == nil {
		return nil
	}
	created, err := cdp.Call(ctx, root, target.CreateTarget, target.CreateTargetParams{
		URL: logins.ErrandURL, NewWindow: new(true), Background: new(true), WindowState: target.WindowStateMinimized,
	})
	if p.anchor = created.TargetID; err != nil {
		return err
	}
	return p.restore(ctx) // the person may have closed the last one
}

// save brings the file up to date, with the localStorage of these origins too. The caller has the turn.
func (p *profile) save(ctx context.Context, origins []string) error {
	if p.file() == "" {
		return nil
	}
	live, err := p.jar().Read(ctx, slices.Compact(slices.Sorted(slices.Values(append(p.saved.OriginNames(), origins...)))))
	if err != nil {
		return err
	}
	live.Origins = slices.DeleteFunc(live.Origins, func(o logins.Origin) bool { return len(o.LocalStorage) == 0 })
	if err := logins.Store(p.file(), live); err != nil {
		return err
	}
	p.saved = live
	return nil
}

// current returns what a fork starts with.
func (p *profile) current(ctx context.Context) (state logins.State, err error) {
	err = p.use(ctx, func() (err error) {
		if len(p.sharers) > 0 {
			var visited []string
			for _, sharer := range p.sharers {
				visited = append(visited, sharer.list()...)
			}
			err = p.save(ctx, visited)
		}
		if err == nil {
			state, err = p.jar().Read(ctx, nil)
			state.Origins = p.saved.Origins
		}
		return err
	})
	return state, err
}

func (p *profile) savedOrigins(ctx context.Context) (origins []logins.Origin, err error) {
	err = p.use(ctx, func() error {
		origins = p.saved.Origins
		return nil
	})
	return origins, err
}

// join is for a session whose pages are in the profile itself.
func (p *profile) join(ctx context.Context, visited *origins) error {
	return p.use(ctx, func() error {
		if err := p.keepOpen(ctx); err != nil {
			return err
		}
		p.sharers = append(p.sharers, visited)
		return nil
	})
}

// leave keeps what such a session has left behind at the origins that it visited.
func (p *profile) leave(visited *origins) error {
	ctx, cancel := context.WithTimeout(context.Background(), storageTimeout)
	defer cancel()
	return p.use(ctx, func() error {
		p.sharers = slices.DeleteFunc(p.sharers, func(sharer *origins) bool { return sharer == visited })
		return p.save(ctx, visited.list())
	})
}

// change removes and adds logins, and returns the cookies that the browser has refused.
func (p *profile) change(ctx context.Context, remove, add logins.State) (refused []logins.Cookie, err error) {
	err = p.use(ctx, func() (err error) {
		if err := p.keepOpen(ctx); err != nil {
			return err
		}
		if err = p.jar().Remove(ctx, remove); err == nil {
			refused, err = p.jar().Write(ctx, add)
		}
		if err != nil {
			return err
		}
		return p.save(ctx, add.OriginNames())
	})
	return refused, err
}
