package script

import (
	"errors"
	"strings"
	"unicode"

	"cdmcp-mux/internal/wire"
)

// ParseStep parses one command of run_steps. It has a shell's quotes and nothing else of a shell, so "$50", "#2" and "&" are text.
func ParseStep(source string) (wire.Call, error) {
	words, err := splitStep([]rune(source))
	if err != nil {
		return wire.Call{}, err
	}
	return callOf(words)
}

// splitStep treats a quote as one only at the start of a word, so "Ann's" and css=a[href="x"] need no escape.
func splitStep(rest []rune) (words []lineWord, _ error) {
	for len(rest) > 0 {
		var word strings.Builder
		switch quote := rest[0]; {
		case unicode.IsSpace(quote):
			rest = rest[1:]
			continue
		case quote == '"' || quote == '\'':
			end := 1
			for ; end < len(rest) && (rest[end] != quote || end+1 < len(rest) && !unicode.IsSpace(rest[end+1])); end++ {
				if rest[end] == '\\' && end+1 < len(rest) && (rest[end+1] == quote || quote == '"' && rest[end+1] == '\\') {
					end++
				}
				word.WriteRune(rest[end])
			}
			if end == len(rest) {
				return nil, errors.New("a quote is not closed. End it before a space, or at the end of the step")
			}
			words, rest = append(words, lineWord{text: word.String()}), rest[end+1:]
		default:
			for ; len(rest) > 0 && !unicode.IsSpace(rest[0]); rest = rest[1:] {
				word.WriteRune(rest[0])
			}
			words = append(words, lineWord{word.String(), looksLikeFlag(word.String())})
		}
	}
	return words, nil
}
