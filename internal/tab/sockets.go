package tab

import "github.com/chromedp/cdproto/network"

// URLPatterns restricts a tab's WebSockets. Interceptors do not see those, so disallowed URLs are emulated as offline.
type URLPatterns struct{ Allowed, Blocked []string }

// withConditions returns network rules that give allowed URLs these conditions, and take the others offline. The first matching rule wins.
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
