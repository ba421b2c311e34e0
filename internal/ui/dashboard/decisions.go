package dashboard

import (
	"context"
	"errors"
	"strings"
	"time"

	"cdmcp-mux/internal/policy/hostname"
	"cdmcp-mux/internal/policy/sites"
)

const keepLoginsTimeout = 30 * time.Second

func (w *watcher) eject(r request) {
	for _, s := range w.host.Sessions() {
		if r.Kind == "ejectAll" || s.ID == r.Session {
			s.Oversight.Eject()
		}
	}
}

func (w *watcher) decide(r request) error {
	switch r.Kind {
	case "resume":
		return w.resume(r)
	case "resumeAll":
		w.resumeEjected()
		return nil
	}
	site, decision := hostname.Of(r.Text), sites.Deny
	if site == "" {
		return errors.New("that is not a site. Use cdmcp-mux sites")
	}
	if r.Kind == "allow" {
		decision = sites.Allow
	}
	_, err := w.host.Sites.Set(site, decision)
	return err
}

// resumeEjected undoes "Eject all". It skips sessions that only wait in a hand-off, and those whose client has left, whose tabs would close.
func (w *watcher) resumeEjected() {
	for _, s := range w.host.Sessions() {
		if state := s.Oversight.View(); state.Ejected && !state.Left {
			s.Oversight.Resume()
		}
	}
}

func (w *watcher) resume(r request) error {
	s, err := w.host.Find(r.Session)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.life), keepLoginsTimeout) // the user may close the dashboard right after Done
	defer cancel()
	kept, err := s.Resume(ctx, r.KeepLogins && s.Oversight.View().CanKeepLogins)
	sentences := kept.LeftOut()
	if stored := kept.Stored(); len(stored) > 0 {
		sentences = append([]string{"Later sessions start signed in to " + strings.Join(stored, ", ") + "."}, sentences...)
	}
	if len(sentences) > 0 {
		w.send(update{Notice: strings.Join(sentences, " ")})
	}
	return err
}
