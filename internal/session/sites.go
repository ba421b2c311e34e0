package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cdmcp-mux/internal/base/progress"
	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/hostname"
	"cdmcp-mux/internal/policy/secrets"
	"cdmcp-mux/internal/policy/sites"
	"cdmcp-mux/internal/wire"
)

const (
	// answerPatience is how long a call waits for the person's word on a site.
	answerPatience = 30 * time.Second
	maxQuestions   = 20
)

// SiteRules returns the stored rules.
func (h *Host) SiteRules() ([]sites.Rule, error) {
	h.RefreshSites()
	return h.rules.List()
}

// DecideSite stores the person's word on a host, which answers the questions about it. It returns the rule that the host had.
func (h *Host) DecideSite(host string, decision sites.Decision) (before sites.Decision, err error) {
	if before, err = h.rules.Set(host, decision); err == nil {
		h.applySites()
	}
	return before, err
}

// RefreshSites takes up rules that were written by hand.
func (h *Host) RefreshSites() {
	if h.rules.Refresh() {
		h.applySites()
	}
}

func (h *Host) applySites() {
	for _, s := range h.Sessions() {
		for _, entry := range s.Peek().Entries {
			s.guard(entry.Page)
		}
		answered := func(q wire.Question) bool {
			decision, _ := h.rules.Decide(sites.HostOf(q.URL))
			return decision != sites.Undecided
		}
		s.oversee(func(o *oversight) { o.questions = slices.DeleteFunc(o.questions, answered) })
		s.WakeGuests()
	}
}

// ReserveForPerson keeps the dashboard's origin out of agents' tabs, and its tab from being borrowed.
func (h *Host) ReserveForPerson(origin string) {
	h.reserved.Store(&origin)
	h.applySites()
}

func (h *Host) isReserved(url string) bool {
	origin := h.reserved.Load()
	return origin != nil && sites.OriginOf(url) == *origin
}

// Bars says why the session may not use what is at a URL, if it may not. It asks nobody.
func (s *Session) Bars(url string) error {
	if s.forPerson {
		return nil
	}
	if s.host.isReserved(url) {
		return &sites.Denied{Why: "the dashboard is for the user alone"}
	}
	if err := s.patterns.Check(url); err != nil || s.Options.Sites != config.AskForSites && !s.host.rules.BarsAny() {
		return err
	}
	host := sites.HostOf(url)
	if host == "" {
		return nil
	}
	switch decision, err := s.host.rules.Decide(host); {
	case err != nil:
		return err
	case decision == sites.Deny:
		return &sites.Denied{Why: "the user has denied agents the site " + host}
	case decision == sites.Undecided && s.Options.Sites == config.AskForSites:
		if hostname.Of(host) == "" { // no answer could be stored
			return &sites.Denied{Why: fmt.Sprintf("%q is no host name that the user could allow", host)}
		}
		if bare := strings.TrimPrefix(host, "www."); hostname.Site(bare) == hostname.Site(host) {
			host = bare
		}
		return &sites.Unanswered{Site: host}
	}
	return nil
}

// SeesCookiesOf reports whether the session may read the cookies of a domain: it may use that, or a host below it.
func (s *Session) SeesCookiesOf(domain string) bool {
	domain = hostname.InBrowser(domain)
	decision, err := s.host.rules.Decide(domain)
	if err != nil || decision != sites.Undecided || s.Options.Sites != config.AskForSites {
		return err == nil && decision != sites.Deny
	}
	rules, _ := s.host.rules.List() // Decide has seen that they can be read
	return slices.ContainsFunc(rules, func(r sites.Rule) bool { return r.Decision == sites.Allow && hostname.IsUnder(r.Site, domain) })
}

// ask is Bars that puts the question to the person, if there is one. It stays until they answer.
func (s *Session) ask(url string) error {
	refusal := s.Bars(url)
	open, isOpen := errors.AsType[*sites.Unanswered](refusal)
	asked := func(q wire.Question) bool { return q.Site == open.Site }
	if isOpen && !slices.ContainsFunc(s.Oversight().Questions, asked) {
		question := wire.Question{Site: open.Site, URL: text.URL(secrets.MaskURL(url)), Since: time.Now()}
		s.oversee(func(o *oversight) {
			if !slices.ContainsFunc(o.questions, asked) && isUnanswered(s.Bars(url)) { // or the answer has overtaken us
				o.questions = append(o.questions[max(len(o.questions)+1-maxQuestions, 0):], question)
			}
		})
	}
	return refusal
}

func isUnanswered(err error) bool {
	_, is := errors.AsType[*sites.Unanswered](err)
	return is
}

// CheckSite is Bars that asks the person about a new site, and gives them some time to answer.
func (s *Session) CheckSite(ctx context.Context, url string) error {
	s.host.RefreshSites()
	refusal := s.ask(url)
	if !isUnanswered(refusal) {
		return refusal
	}
	progress.Say(ctx, fmt.Sprintf("waiting for the user to allow or deny %s", sites.HostOf(url)))
	ctx, cancel := context.WithTimeoutCause(ctx, answerPatience, refusal)
	defer cancel()
	if err := s.await(ctx, func() bool { return !isUnanswered(s.Bars(url)) }); err != nil {
		return err
	}
	return s.Bars(url)
}
