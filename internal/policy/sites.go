package policy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cdmcp-mux/internal/base/progress"
	"cdmcp-mux/internal/policy/hostname"
	"cdmcp-mux/internal/policy/sites"
)

// decisionTimeout is how long a call waits for the user to allow or deny a site.
const decisionTimeout = 30 * time.Second

// RestrictsSites reports whether SiteError can refuse any URL now.
func (p *Policy) RestrictsSites() bool {
	return !p.Exempt && (!p.Patterns.IsEmpty() || p.AskForSites || p.Sites.DeniesAny())
}

// SiteError returns an error if the session may not use the site at a URL. It takes no lock and does not ask the user.
func (p *Policy) SiteError(url string) error {
	if !p.RestrictsSites() {
		return nil
	}
	if p.Sites.IsReserved(url) {
		return &sites.Denied{Why: "the dashboard is for the user alone"}
	}
	host := sites.HostOf(url)
	if err := p.Patterns.Check(url); err != nil || host == "" {
		return err
	}
	switch decision, err := p.Sites.Decide(host); {
	case err != nil:
		return err
	case decision == sites.Deny:
		return &sites.Denied{Why: "the user has denied agents the site " + host}
	case decision == sites.Undecided && p.AskForSites:
		if hostname.Of(host) == "" { // no decision could be stored
			return &sites.Denied{Why: fmt.Sprintf("%q is not a host name that the user could allow", host)}
		}
		if bare := strings.TrimPrefix(host, "www."); hostname.Site(bare) == hostname.Site(host) {
			host = bare
		}
		return &sites.Unanswered{Site: host}
	}
	return nil
}

// CheckSiteNow is like SiteError, but also asks the user about a site without a rule. It does not wait for the decision.
func (p *Policy) CheckSiteNow(url string) error {
	err := p.SiteError(url)
	if open, ok := errors.AsType[*sites.Unanswered](err); ok {
		p.Ask(open.Site, url)
	}
	return err
}

// CheckSite is like CheckSiteNow, but reloads changed rules first, and waits up to decisionTimeout for the user.
func (p *Policy) CheckSite(ctx context.Context, url string) error {
	p.Sites.Refresh()
	refusal := p.CheckSiteNow(url)
	if !sites.IsUnanswered(refusal) {
		return refusal
	}
	progress.Report(ctx, fmt.Sprintf("waiting for the user to allow or deny %s", sites.HostOf(url)))
	ctx, cancel := context.WithTimeoutCause(ctx, decisionTimeout, refusal)
	defer cancel()
	if err := p.Await(ctx, func() bool { return !sites.IsUnanswered(p.SiteError(url)) }); err != nil {
		return err
	}
	return p.SiteError(url)
}

// SeesCookiesOf reports whether the session may read a domain's cookies, which requires access to the domain or one of its subdomains.
func (p *Policy) SeesCookiesOf(domain string) bool {
	domain = hostname.InBrowser(domain)
	decision, err := p.Sites.Decide(domain)
	if err != nil || decision != sites.Undecided || !p.AskForSites {
		return err == nil && decision != sites.Deny
	}
	rules, _ := p.Sites.List() // Decide has reported any error
	return slices.ContainsFunc(rules, func(r sites.Rule) bool { return r.Decision == sites.Allow && hostname.IsUnder(r.Site, domain) })
}
