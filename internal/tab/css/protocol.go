package css

import (
	"cmp"
	"slices"
	"strings"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
)

// getMatchedStyles uses our own result type, because cdproto's cannot tell a missing parsedOk (true) from false.
var getMatchedStyles = cdptypes.Command[css.GetMatchedStylesForNodeParams, matchedStyles]{Method: css.GetMatchedStylesForNode.Method}

type matchedStyles struct {
	elementStyles
	Inherited      []elementStyles `json:"inherited"`
	PseudoElements []struct {
		Type    string      `json:"pseudoType"`
		Matches []ruleMatch `json:"matches"`
	} `json:"pseudoElements"`
}

type elementStyles struct {
	Inline     style       `json:"inlineStyle"`
	Attributes style       `json:"attributesStyle"`
	Matches    []ruleMatch `json:"matchedCSSRules"` // lowest precedence first
}

type ruleMatch struct {
	Rule     matchedRule `json:"rule"`
	Matching []int       `json:"matchingSelectors"`
}

// selector returns only the rule's matching selectors, because a CSS reset may list hundreds.
func (m ruleMatch) selector() string {
	var matching []string
	for i, selector := range m.Rule.SelectorList.Selectors {
		if slices.Contains(m.Matching, i) {
			matching = append(matching, selector.Text)
		}
	}
	return cmp.Or(strings.Join(matching, ", "), m.Rule.SelectorList.Text)
}

type matchedRule struct {
	css.Rule
	Style style `json:"style"`
}

type style struct {
	Properties []property       `json:"cssProperties"`
	Range      *css.SourceRange `json:"range"`
}

type property struct {
	css.Property
	ParsedOK *bool `json:"parsedOk"`
}
