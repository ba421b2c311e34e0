package css

import (
	"slices"

	cdptypes "github.com/chromedp/cdproto/cdp"
)

// tier is what orders rules before their specificity does. For important declarations that order is reversed.
type tier struct {
	browsers bool
	inline   bool
	tree     cdptypes.BackendNodeID
	layer    string
	starting bool // in @starting-style, which holds only before a transition
}

type contender struct {
	*Declaration
	tier tier
}

// beats reports whether c wins over one that comes before it in the order of strength.
func (c contender) beats(stronger contender) bool {
	switch {
	case !c.Important:
		return false
	case !stronger.Important:
		return true
	case stronger.tier.inline:
		return c.tier.browsers
	}
	return c.tier != stronger.tier
}

// markOverloaded marks the declarations of one element's rules that set nothing in the end.
// It skips the properties that a nearer element has decided, and adds those that this one does.
func markOverloaded(rules []Rule, decided map[string]bool) {
	winners := map[string]contender{}
	for _, rule := range rules {
		for _, d := range slices.Backward(rule.Declarations) {
			if d.State != "" || rule.tier.starting {
				continue
			}
			d.State = "overloaded"
			for _, name := range d.longhands {
				c := contender{d, rule.tier}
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
