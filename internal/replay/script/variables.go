package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Variable is a name that a script uses.
type Variable struct {
	Name string `json:"name"`
	// Required says that some use of it has no default.
	Required bool `json:"required"`
}

// WithDefault spells a variable that is this text unless it is set, be that to nothing.
func WithDefault(name, value string) string { return "${" + name + "-" + alwaysQuote(value) + "}" }

// Variables lists a script's, in the order of their first use. It passes over what Parse would refuse.
func Variables(source string) (found []Variable) {
	note := func(node syntax.Node) bool {
		if use, ok := node.(*syntax.ParamExp); ok && use.Param != nil {
			i := slices.IndexFunc(found, func(v Variable) bool { return v.Name == use.Param.Value })
			if i < 0 {
				i, found = len(found), append(found, Variable{Name: use.Param.Value})
			}
			found[i].Required = found[i].Required || use.Exp == nil
		}
		return true
	}
	for _, line := range strings.FieldsFunc(source, func(r rune) bool { return r == '\n' || r == '\r' }) {
		for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
			if err != nil {
				break
			}
			syntax.Walk(word, note)
		}
	}
	return found
}
