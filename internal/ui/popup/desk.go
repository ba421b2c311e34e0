// Package popup is the daemon's side of the extension's popup: it shows the sessions there, and carries out what the person presses.
package popup

import (
	"context"
	"log/slog"
	"time"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/browser/extbridge"
	"cdmcp-mux/internal/policy/sites"
	"cdmcp-mux/internal/session"
	"cdmcp-mux/internal/wire"
)

const (
	// showInterval keeps busy sessions from flooding the worker, through which all their commands pass.
	showInterval = 50 * time.Millisecond
	showTimeout  = 5 * time.Second
)

// The messages, as extension/worker/messages.d.ts has them.
var (
	show    = cdptypes.Command[view, cdptypes.Empty]{Method: "Desk.show"}
	asked   = cdptypes.Event[cdptypes.Empty]{Method: "Desk.asked"}
	ejected = cdptypes.Event[sessionChoice]{Method: "Desk.ejected"}
	resumed = cdptypes.Event[sessionChoice]{Method: "Desk.resumed"}
	decided = cdptypes.Event[sites.Rule]{Method: "Desk.decided"}
)

type view struct {
	Sessions []sessionView `json:"sessions"`
}

type sessionView struct {
	ID         string      `json:"id"`
	Name       string      `json:"name"`
	GroupColor string      `json:"groupColor"`
	Targets    []target.ID `json:"targets"`
	wire.Oversight
}

// sessionChoice names one session, or with "" all in the profile.
type sessionChoice struct {
	Session string `json:"session"`
}

type desk struct {
	host    *session.Host
	profile *extbridge.Profile
	log     *slog.Logger
	asked   chan struct{} // a new worker wants the view
}

// Open serves a profile's popup for as long as the profile is connected.
func Open(host *session.Host, profile *extbridge.Profile, log *slog.Logger) {
	d := &desk{host: host, profile: profile, log: log, asked: make(chan struct{}, 1)}
	profile.Desk.Handle(d.handle)
	safe.Go(d.keepShowing)
}

// handle runs on the connection's reader, so an eject is in force before the events that follow it.
func (d *desk) handle(event cdp.Event) {
	cdp.On(event, asked, func(*cdptypes.Empty) {
		select {
		case d.asked <- struct{}{}:
		default:
		}
	})
	cdp.On(event, ejected, func(choice *sessionChoice) {
		for _, s := range d.sessions(choice.Session) {
			s.Oversight.Eject()
		}
	})
	cdp.On(event, resumed, func(choice *sessionChoice) {
		for _, s := range d.sessions(choice.Session) {
			s.Oversight.Resume()
		}
	})
	cdp.On(event, decided, func(rule *sites.Rule) { safe.Go(func() { d.decide(*rule) }) })
	cdp.On(event, offered, func(chosen *scenarioName) { safe.Go(func() { d.saveRecording(chosen.Name) }) })
}

func (d *desk) decide(rule sites.Rule) {
	if _, err := d.host.Sites.Set(rule.Site, rule.Decision); err != nil {
		d.log.Error("a site rule could not be stored", "error", err)
	}
}

// sessions returns the profile's session with this id, or for "" all.
func (d *desk) sessions(id string) (found []*session.Session) {
	for _, s := range d.host.Sessions() {
		if s.Browser().Matches(d.profile.About()) && (id == "" || id == s.ID) {
			found = append(found, s)
		}
	}
	return found
}

func (d *desk) keepShowing() {
	changes, stop := d.host.Watch()
	defer stop()
	for {
		ctx, cancel := context.WithTimeout(context.Background(), showTimeout)
		_ = cdp.Do(ctx, d.profile.Desk, show, d.view()) // a worker that has missed it asks again
		cancel()
		time.Sleep(showInterval)
		select {
		case <-changes:
		case <-d.asked:
		case <-d.profile.Desk.Done():
			return
		}
	}
}

func (d *desk) view() view {
	v := view{Sessions: []sessionView{}}
	for _, s := range d.sessions("") {
		shown := sessionView{ID: s.ID, Name: s.Name, GroupColor: s.Oversight.Color.Name, Targets: []target.ID{}, Oversight: s.Oversight.View()}
		shown.Recent = shown.Recent[max(len(shown.Recent)-1, 0):]
		for _, page := range s.Pages.All() {
			shown.Targets = append(shown.Targets, page.Tab.Target)
		}
		v.Sessions = append(v.Sessions, shown)
	}
	return v
}
