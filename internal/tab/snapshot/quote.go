package snapshot

import (
	"fmt"
	"strings"
	"unicode"
)

// Quote puts page text in double quotes, escaped so that it can neither close them nor start a new line.
func Quote(text string) string {
	var b strings.Builder
	b.Grow(len(text) + 2)
	b.WriteByte('"')
	for _, r := range text { // invalid bytes arrive as U+FFFD
		if escaped := escape(r); escaped != "" {
			b.WriteString(escaped)
		} else {
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
	return b.String()
}

// escape returns the escape sequence for r, or "" if it needs none.
func escape(r rune) string {
	switch r {
	case '"':
		return `\"`
	case '\\':
		return `\\`
	case '\n':
		return `\n`
	case '\r':
		return `\r`
	case '\t':
		return `\t`
	}
	if unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
		return fmt.Sprintf(`\u%04x`, r)
	}
	return ""
}
