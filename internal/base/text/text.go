// Package text makes untrusted text safe to print.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line escapes line breaks, terminal controls and bidi overrides, so that the text stays on one line.
func Line(s string) string {
	if !strings.ContainsFunc(s, unsafe) && utf8.ValidString(s) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case unsafe(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

func unsafe(r rune) bool {
	return r != '\t' && (unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069')
}

// Cut truncates s to most characters, and appends the marker if it was longer.
func Cut(s string, most int, marker string) string {
	if len(s) <= most {
		return s
	}
	count := 0
	for i := range s {
		if count == most {
			return s[:i] + marker
		}
		count++
	}
	return s
}

// Clip is Cut with a marker that names the whole length.
func Clip(s string, most int) string {
	if len(s) <= most {
		return s
	}
	return Cut(s, most, fmt.Sprintf("... <truncated from %d characters>", utf8.RuneCountInString(s)))
}

// maxURL is the longest URL shown in a list. A data: URL can be megabytes long.
const maxURL = 255

// URL shortens a URL.
func URL(url string) string { return Cut(url, maxURL, "... <truncated>") }

// Count is "1 page" or "2 pages".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
