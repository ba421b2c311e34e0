package css

import (
	"slices"

	cdptypes "github.com/chromedp/cdproto/cdp"
)

// tier holds the cascade criteria that rank above specificity. Their order is reversed for !important declarations.
type tier struct {
	userAgent bool
	inline    bool
	tree      cdptypes.BackendNodeID
	layer     string
	starting  bool // in @starting-style, which applies only before a transition
}

type candidate struct {
	*Declaration
	tier tier
}

// beats reports whether c overrides a declaration of higher normal precedence, which takes !important.
func (c candidate) beats(stronger candidate) bool {
	switch {
	case !c.Important:
		return false
	case !stronger.Important:
		return true
	case stronger.tier.inline:
		return c.tier.userAgent
	}
	return c.tier != stronger.tier
}

// markOverloaded marks the declarations in one element's rules that lose the cascade for all their longhands.
// decided holds the properties set by a nearer element. They are skipped, and this element's are added.
func markOverloaded(rules []Rule, decided map[string]bool) {
	winners := map[string]candidate{}
	for _, rule := range rules {
		for _, d := range slices.Backward(rule.Declarations) {
			if d.State != "" || rule.tier.starting {
				continue
			}
			d.State = "overloaded"
			for _, name := range d.longhands {
				c := candidate{d, rule.tier}
				if winner, taken := winners[name]; !decided[name] && (!taken || c.beats(winner)) {
					winners[name] = c
				}
			}
		}
	}
	for name, winner := range winners {
		winner.State = ""
		decided[name] = winner.Value != "inherit" && winner.Value != "unset"
	}
}
