package session

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/wire"
)

const (
	maxRecent = 20
	// lingerLimit is how long an ejected session's tabs outlive its client.
	lingerLimit = 24 * time.Hour
)

// ErrEjected is the end of every call from Eject until Resume.
var ErrEjected = errors.New("the user took over this session's tabs. Stop, and do not work around it: calls fail until the user resumes the session")

// Color marks a session wherever a person sees it. Its name is that of a tab group's colour.
type Color struct{ Name, Hex string }

var colors = []Color{
	{"blue", "#1a73e8"}, {"green", "#188038"}, {"purple", "#9334e6"}, {"cyan", "#007b83"}, {"pink", "#d01884"}, {"orange", "#c2570c"},
}

// oversight is the person's hand on a session.
type oversight struct {
	mu        sync.Mutex // guards the fields below; nothing is called while it is held
	driving   context.Context
	eject     context.CancelCauseFunc
	left      bool
	handOffs  []*wire.HandOff
	questions []wire.Question
	recent    []wire.RecentCall
}

func (s *Session) oversee(change func(o *oversight)) {
	s.oversight.mu.Lock()
	change(&s.oversight)
	s.oversight.mu.Unlock()
	s.changed()
}

// Color is the session's.
func (s *Session) Color() Color { return colors[(s.number-1)%len(colors)] }

// Oversight asks nothing of the browser.
func (s *Session) Oversight() wire.Oversight {
	o := &s.oversight
	o.mu.Lock()
	defer o.mu.Unlock()
	view := wire.Oversight{
		Color: s.Color().Hex, Ejected: o.driving.Err() != nil, Left: o.left,
		CanKeepLogins: s.Options.Storage != config.Shared && !s.Options.Launch.IsRunning(),
		HandOffs:      []wire.HandOff{}, Questions: append([]wire.Question{}, o.questions...), Recent: append([]wire.RecentCall{}, o.recent...),
	}
	for _, handOff := range o.handOffs {
		view.HandOffs = append(view.HandOffs, *handOff)
	}
	return view
}

// Show lists a call among the recent ones, or brings it up to date there.
func (s *Session) Show(call wire.RecentCall) {
	s.oversee(func(o *oversight) {
		if i := slices.IndexFunc(o.recent, func(c wire.RecentCall) bool { return c.Call == call.Call }); i >= 0 {
			o.recent[i] = call
		} else {
			o.recent = append(o.recent[max(len(o.recent)+1-maxRecent, 0):], call)
		}
	})
}

// Driving returns a context that ends, with ErrEjected, when the person takes over. It has ended if they have.
func (s *Session) Driving() context.Context {
	s.oversight.mu.Lock()
	defer s.oversight.mu.Unlock()
	return s.oversight.driving
}

// Ejected reports whether the person has taken over.
func (s *Session) Ejected() bool { return s.Driving().Err() != nil }

// WhileDriving returns a context that also ends as Driving does.
func (s *Session) WhileDriving(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	driving := s.Driving()
	if driving.Err() != nil {
		cancel(ErrEjected)
	}
	forget := context.AfterFunc(driving, func() { cancel(ErrEjected) })
	return ctx, func(cause error) {
		forget()
		cancel(cause)
	}
}

// Eject stops the session's calls and CDP clients, and leaves its tabs to the person.
func (s *Session) Eject() {
	s.oversee(func(o *oversight) { o.eject(ErrEjected) })
	s.Log.Info("the user took over")
}

// Resume is the person's "go on": it ends an eject and every hand-off. It reports whether there was either.
func (s *Session) Resume() (waited bool) {
	s.oversee(func(o *oversight) {
		waited, o.handOffs = o.driving.Err() != nil || len(o.handOffs) > 0, nil
		if o.driving.Err() != nil {
			o.driving, o.eject = context.WithCancelCause(context.Background())
		}
	})
	return waited
}

// AwaitPerson marks a page as needing a person, and returns once they have resumed the session.
func (s *Session) AwaitPerson(ctx context.Context, page *Page, reason string) error {
	handOff := &wire.HandOff{Page: page.ID, Reason: reason, Since: time.Now()}
	s.oversee(func(o *oversight) { o.handOffs = append(o.handOffs, handOff) })
	defer s.oversee(func(o *oversight) {
		o.handOffs = slices.DeleteFunc(o.handOffs, func(other *wire.HandOff) bool { return other == handOff })
	})
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer page.Tab.Session().AfterEnd(func() { cancel(page.Tab.Session().Err()) })()
	return s.await(ctx, func() bool {
		s.oversight.mu.Lock()
		defer s.oversight.mu.Unlock()
		return !slices.Contains(s.oversight.handOffs, handOff)
	})
}

// Linger keeps the tabs that a person has taken over from closing with their client.
// It returns once they have resumed the session or closed the tabs. Tabs in a visible profile need no session to stay.
func (s *Session) Linger(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lingerLimit)
	defer cancel()
	s.oversee(func(o *oversight) { o.left = true })
	_ = s.await(ctx, func() bool { // however it ends, the session does
		return !s.Ejected() || !slices.ContainsFunc(s.Peek().Entries, func(e Entry) bool { return !s.staysForPerson(e.Page) })
	})
}

func (s *Session) staysForPerson(page *Page) bool {
	return page.Tab.Context == "" && !s.common.Load().browser.Headless()
}

// await returns once the condition holds. It is tested at each change that Watch tells of.
func (s *Session) await(ctx context.Context, condition func() bool) error {
	changes, stop := s.Watch()
	defer stop()
	for !condition() {
		select {
		case <-changes:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
