package css

import (
	"slices"
	"strings"
)

// The inherited CSS longhands, by name and by prefix. CDP does not report which properties are inherited.
var (
	inheritedNames = strings.Fields(`accent-color border-collapse caption-side clip-rule color color-scheme cursor direction
		dominant-baseline empty-cells fill forced-color-adjust hyphens image-orientation image-rendering interactivity interpolate-size
		letter-spacing line-break line-height orphans overflow-wrap paint-order pointer-events print-color-adjust quotes scrollbar-color
		shape-rendering stroke tab-size text-anchor text-combine-upright text-decoration-skip-ink text-indent text-justify
		text-orientation text-rendering text-shadow text-size-adjust text-transform visibility widows writing-mode
		-webkit-border-horizontal-spacing -webkit-border-vertical-spacing -webkit-font-smoothing -webkit-tap-highlight-color`)
	inheritedPrefixes = strings.Fields(`-- caret- color-interpolation fill- font- hyphenate- list-style- marker- math- ruby- stroke-
		text-align text-emphasis- text-underline- text-wrap- white-space- word- -webkit-text-`)
)

func isInherited(longhand string) bool {
	return slices.Contains(inheritedNames, longhand) ||
		slices.ContainsFunc(inheritedPrefixes, func(prefix string) bool { return strings.HasPrefix(longhand, prefix) })
}

// narrowToInherited drops the longhands that are not inherited, and reports whether none is left.
func (d *Declaration) narrowToInherited() (none bool) {
	d.longhands = slices.DeleteFunc(d.longhands, func(name string) bool { return !isInherited(name) })
	return len(d.longhands) == 0
}
