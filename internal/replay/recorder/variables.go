package recorder

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/policy/secrets"
	"cdmcp-mux/internal/replay/script"
)

// variablePrefix keeps a field called User or Path from being filled from the environment by accident.
const variablePrefix = "FIELD_"

// variables counts the uses of each name.
type variables map[string]int

func (v variables) name(label string) string {
	words := strings.FieldsFunc(strings.ToUpper(label), func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') })
	stem := variablePrefix + cmp.Or(strings.TrimRight(text.Cut(strings.Join(words, "_"), 30, ""), "_"), "VALUE")
	name := stem
	for n := 2; v[name] > 0; n++ {
		name = fmt.Sprint(stem, "_", n)
	}
	v[name]++
	return name
}

func (v variables) forField(e Event) string {
	if e.Secret {
		return "${" + v.name(e.Name) + "}"
	}
	return script.WithDefault(v.name(e.Name), e.Text)
}

var cardLike = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`=[2-6](?:(?:[+-]|%20)?\d){12,18}\b`) })

// forURL formats a URL with a variable in place of each credential, and of any card number that a form put in the query.
func (v variables) forURL(url string) (word string) {
	masked := cardLike().ReplaceAllStringFunc(secrets.MaskPassword(secrets.MaskBody(url)), func(parameter string) string {
		if passesLuhn(strings.NewReplacer("=", "", "+", "", "-", "", "%20", "").Replace(parameter)) {
			return "=" + secrets.Mask
		}
		return parameter
	})
	for i, part := range strings.Split(masked, secrets.Mask) {
		if i > 0 {
			word += "${" + v.name("URL secret") + "}"
		}
		if part != "" {
			word += script.Quote(part)
		}
	}
	return word
}

func passesLuhn(digits string) bool {
	sum := 0
	for i := range len(digits) {
		n := int(digits[len(digits)-1-i]-'0') * (i%2 + 1)
		sum += n/10 + n%10
	}
	return sum%10 == 0
}
