package tab

import "github.com/chromedp/cdproto/network"

// URLPatterns is where a tab's WebSockets may connect. No interceptor sees those, so Chrome is told that other places are offline.
type URLPatterns struct{ Allowed, Blocked []string }

// withConditions returns the rules under which what is allowed has these conditions. The first rule that matches wins.
func (u URLPatterns) withConditions(usual network.Conditions) (rules network.EmulateNetworkConditionsByRuleParams) {
	add := func(conditions network.Conditions, patterns ...string) {
		for _, conditions.URLPattern = range patterns {
			rules.MatchedNetworkConditions = append(rules.MatchedNetworkConditions, new(conditions))
		}
	}
	offline := network.Conditions{Offline: true}
	add(offline, u.Blocked...)
	if len(u.Allowed) > 0 {
		add(usual, u.Allowed...)
		add(offline, "ws://*:*/*", "wss://*:*/*")
	}
	add(usual, "")
	return rules
}
