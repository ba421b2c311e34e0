package logins

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/base/fifo"
	"cdmcp-mux/internal/browser/cdp"
)

// CopyTimeout bounds one copy of cookies and localStorage.
const CopyTimeout = time.Minute

// Profile is the logins in a browser's own profile.
//
// The browser's data is authoritative. For a browser that we launch, a file holds a copy, because
// Chrome drops session cookies when it exits, and cannot list the origins that have localStorage.
type Profile struct {
	jar  Jar
	file string // "" for the user's own browser, of which we store nothing

	turns   fifo.Queue // guards the fields below, and is held across CDP calls
	loaded  bool
	saved   State
	anchor  target.ID  // see keepOpen
	sharers []*Visited // of the sessions whose pages are in the profile
}

// NewProfile returns the profile of a browser. dir is its user data folder if we have launched it, and otherwise "".
func NewProfile(browser *cdp.Session, dir string) *Profile {
	p := &Profile{jar: Jar{Browser: browser}}
	if dir != "" {
		p.file = filepath.Join(dir, "cdmcp-mux-logins.json")
	}
	return p
}

// use runs f while holding p.turns, after restoring the file's cookies at first use.
func (p *Profile) use(ctx context.Context, f func() error) error {
	return p.turns.Do(ctx, func() error {
		if !p.loaded && p.file != "" {
			if err := p.restore(ctx); err != nil {
				return err
			}
		}
		p.loaded = true
		return f()
	})
}

// restore gives the browser the cookies that it dropped when it exited.
func (p *Profile) restore(ctx context.Context) (err error) {
	if p.saved, err = Load(p.file); err != nil || len(p.saved.Cookies) == 0 {
		return err
	}
	live, err := p.jar.Read(ctx, nil)
	if err == nil {
		_, err = p.jar.Write(ctx, State{Cookies: p.saved.CookiesMissingFrom(live)})
	}
	return err
}

// keepOpen keeps a minimised window in the profile, because Chrome drops session cookies when a profile's last window closes.
func (p *Profile) keepOpen(ctx context.Context) error {
	root := p.jar.Browser
	if p.file == "" || p.anchor != "" && cdp.Do(ctx, root, target.GetTargetInfo, target.GetTargetInfoParams{TargetID: p.anchor}) == nil {
		return nil
	}
	created, err := cdp.Call(ctx, root, target.CreateTarget, target.CreateTargetParams{
		URL: UtilityPageURL, NewWindow: new(true), Background: new(true), WindowState: target.WindowStateMinimized,
	})
	if p.anchor = created.TargetID; err != nil {
		return err
	}
	return p.restore(ctx) // the user may have closed the last window
}

// save updates the file, adding the localStorage of these origins. The caller holds p.turns.
func (p *Profile) save(ctx context.Context, origins []string) error {
	if p.file == "" {
		return nil
	}
	live, err := p.jar.Read(ctx, slices.Compact(slices.Sorted(slices.Values(append(p.saved.OriginNames(), origins...)))))
	if err != nil {
		return err
	}
	live.Origins = slices.DeleteFunc(live.Origins, func(o Origin) bool { return len(o.LocalStorage) == 0 })
	if err := Store(p.file, live); err != nil {
		return err
	}
	p.saved = live
	return nil
}

// Read returns all logins, which is what a fork starts with.
func (p *Profile) Read(ctx context.Context) (state State, err error) {
	err = p.use(ctx, func() (err error) {
		if len(p.sharers) > 0 {
			var visited []string
			for _, sharer := range p.sharers {
				visited = append(visited, sharer.List()...)
			}
			err = p.save(ctx, visited)
		}
		if err == nil {
			state, err = p.jar.Read(ctx, nil)
			state.Origins = p.saved.Origins
		}
		return err
	})
	return state, err
}

// SavedOrigins returns the localStorage in the file.
func (p *Profile) SavedOrigins(ctx context.Context) (origins []Origin, err error) {
	err = p.use(ctx, func() error {
		origins = p.saved.Origins
		return nil
	})
	return origins, err
}

// Join registers a session whose pages are in the profile itself.
func (p *Profile) Join(ctx context.Context, visited *Visited) error {
	return p.use(ctx, func() error {
		if err := p.keepOpen(ctx); err != nil {
			return err
		}
		p.sharers = append(p.sharers, visited)
		return nil
	})
}

// Leave undoes Join, and saves the localStorage of the origins that the session visited.
func (p *Profile) Leave(visited *Visited) error {
	ctx, cancel := context.WithTimeout(context.Background(), CopyTimeout)
	defer cancel()
	return p.use(ctx, func() error {
		p.sharers = slices.DeleteFunc(p.sharers, func(sharer *Visited) bool { return sharer == visited })
		return p.save(ctx, visited.List())
	})
}

// Replace replaces these hosts' logins with those in state, and adds state's logins for other hosts.
// It returns what the hosts had before, and the cookies that the browser has refused.
func (p *Profile) Replace(ctx context.Context, hosts []string, state State) (before State, refused []Cookie, err error) {
	all, err := p.Read(ctx)
	if err != nil {
		return before, nil, err
	}
	before, _ = all.Split(hosts)
	gone := State{Cookies: before.CookiesMissingFrom(state)}
	if len(state.Cookies)+len(state.Origins) == 0 { // signing out also clears what is not copied, such as IndexedDB
		gone.Origins = before.Origins
		for _, host := range hosts {
			gone.Origins = append(gone.Origins, Origin{Origin: OriginOf("https://" + host)})
		}
		gone.Origins = slices.DeleteFunc(gone.Origins, func(o Origin) bool { return o.Origin == "" })
	}
	err = p.use(ctx, func() (err error) {
		if err := p.keepOpen(ctx); err != nil {
			return err
		}
		if err = p.jar.Remove(ctx, gone); err == nil {
			refused, err = p.jar.Write(ctx, state)
		}
		if err != nil {
			return err
		}
		return p.save(ctx, state.OriginNames())
	})
	return before, refused, err
}
