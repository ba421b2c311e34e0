package overlay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"cdmcp-mux/internal/base/feature"
	"cdmcp-mux/internal/policy/sites"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/wire"
)

const keepLoginsLimit = time.Minute

// press is what the person has done to a pill. The mirror of PillPress in pill.js.
type press struct {
	Action string `json:"action"`
	Site   string `json:"site"`
	Place  place  `json:"place"`
}

// obey runs beside the drawing, which may be waiting for the page.
func (p *pill) obey(life context.Context) {
	for {
		select {
		case pressed := <-p.presses:
			var problem string
			if err := p.carryOut(life, pressed); err != nil {
				problem = err.Error()
			}
			p.problem.Store(&problem)
		case <-life.Done():
			return
		}
	}
}

func (p *pill) carryOut(ctx context.Context, pressed press) error {
	s := p.session
	switch {
	case pressed.Action == "eject":
		s.Oversight.Eject()
	case p.page.Tab.OverlayStance() == tab.Hidden: // nobody can have pressed it, and a CDP client can reach the binding
	case pressed.Action == "move":
		feature.Get[chosenPlace](&s.Features).Store(&pressed.Place)
	case pressed.Action == "resume":
		s.Oversight.Resume()
	case pressed.Action == "keep":
		ctx, cancel := context.WithTimeout(ctx, keepLoginsLimit)
		defer cancel()
		if _, err := s.Logins.Keep(ctx); err != nil {
			return fmt.Errorf("the login was not kept: %w", err)
		}
		s.Oversight.Resume()
	case pressed.Action == "allow":
		return p.answer(pressed.Site, sites.Allow)
	case pressed.Action == "deny":
		return p.answer(pressed.Site, sites.Deny)
	}
	return nil
}

// answer decides a site only while it is asked about.
func (p *pill) answer(site string, decision sites.Decision) (err error) {
	if slices.ContainsFunc(p.session.Oversight.View().Questions, func(q wire.Question) bool { return q.Site == site }) {
		_, err = p.host.Sites.Set(site, decision)
	}
	return err
}
