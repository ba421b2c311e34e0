package logins

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cdmcp-mux/internal/base/text"
)

const maxSpentTokens, maxWalls = 1000, 20

// spentToken is a copied value that a site has replaced in one fork.
type spentToken struct {
	value string
	in    Jar
}

var tokenName = regexp.MustCompile(`(?i)token|auth|sess|sid|jwt|refresh|remember`)

// looksLikeToken tells a login from the counters and preferences that sites also change at each visit.
func looksLikeToken(key Key, e Entry) bool {
	return e.httpOnly || tokenName.MatchString(key.name) || key.isStorage() && strings.Contains(strings.ToLower(e.value), "token")
}

// noteSpentTokens records which of its copied tokens have been replaced. The caller has the turn.
func (r *replica) noteSpentTokens(ctx context.Context) error {
	isShared := r.sharedKeys()
	tokens := r.base.filter(func(key Key) bool {
		return looksLikeToken(key, r.base[key]) && r.source[key] == r.base[key] && !isShared(key)
	})
	var places []Place
	var walls string
	var in *Copy
	changed := changes{}
	r.locked(func() {
		walls = strings.Join(r.walls, " ")
		places = slices.DeleteFunc(diff(nil, tokens).places(), func(place Place) bool { return !r.visited.has(place) })
		for in = range r.copies {
			changed = in.changesInTabs()
		}
	})
	if len(tokens) == 0 || !in.HasVisited() {
		return nil
	}
	note := func(changed changes, err error) error {
		p := r.profile
		p.mu.Lock()
		defer p.mu.Unlock()
		for key, c := range changed {
			// A site that asks for a login may also hand out a new, anonymous token.
			if _, isToken := tokens[key]; err == nil && isToken && c.after != nil && !c.isRenewal() && !strings.Contains(walls, key.site()) && len(p.spent) < maxSpentTokens {
				p.spent[key] = spentToken{c.before.value, r.jar}
			}
		}
		return err
	}
	_ = note(changed, nil)
	if err := note(r.readCookies(ctx)); err != nil {
		return err
	}
	return r.visit(ctx, places, func(u *utilityPage, place Place) error { return note(r.readPlace(ctx, u, place)) })
}

// ExplainWall returns why the copied login may not work, for a page at this address that asks to sign in. It returns "" if it knows no cause.
// The address of a sign-in page on another site names the site to return to, so every site in it counts.
func (c *Copy) ExplainWall(ctx context.Context, address string) string {
	r, p := c.replica, c.home
	if r.profile == nil {
		return ""
	}
	isHere := func(key Key) bool { return strings.Contains(address, key.site()) }
	source, _, _ := p.snapshot()
	if !r.isOwn() {
		if site := c.siteWithSpentToken(ctx, address); site != "" {
			return fmt.Sprintf("%[1]s has given another session a new token in place of the one that this session copied, so the copy is probably spent. "+
				"For a site that rotates its tokens, run cdmcp-mux login --share %[1]s and sign in once more.", text.Line(site))
		}
		source = r.source
	}
	for _, key := range source.filter(func(key Key) bool { return key.kind == omissionKind && isHere(key) }).sortedKeys() {
		return describeOmission(key)
	}
	return ""
}

func (c *Copy) siteWithSpentToken(ctx context.Context, address string) string {
	r, p := c.replica, c.home
	isShared := r.sharedKeys()
	tokens := r.source.filter(func(key Key) bool {
		return strings.Contains(address, key.site()) && looksLikeToken(key, r.source[key]) && !isShared(key)
	})
	if len(tokens) == 0 {
		return ""
	}
	r.locked(func() { r.walls = append(r.walls[max(len(r.walls)+1-maxWalls, 0):], text.URL(address)) })
	others := slices.DeleteFunc(p.replicas(), func(other *replica) bool { return other == r || other.isOwn() })
	awaitOthers(ctx, others, sharePatience, func(ctx context.Context, other *replica) error { return other.noteSpentTokens(ctx) })
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, key := range tokens.sortedKeys() {
		spent, isSpent := p.spent[key]
		saved := p.saved.entry(key)
		if isSpent && spent.in != r.jar && spent.value == tokens[key].value || saved != nil && saved.value != tokens[key].value {
			return key.site()
		}
	}
	return ""
}
