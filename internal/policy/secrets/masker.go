package secrets

import (
	"slices"
	"strings"
)

// ShortestValue is the fewest characters that a Masker looks for. Fewer would match inside ordinary words and numbers.
const ShortestValue = 4

// Value is the text of a stored secret, with at least ShortestValue characters that are not spaces.
type Value struct{ Name, Text string }

// Masker replaces known values by <secret:NAME>, in whichever encoding they appear. It is immutable, and a nil one masks nothing.
type Masker struct {
	byFirstByte [256][]*pattern
	// mayStart has the first two bytes of all patterns, which rules most places out at once.
	mayStart [256][256]bool
	// kept are the masks and references of the values. They stay whole, even if a value is "secret".
	kept []string
}

// pattern is one value, plain or in base64.
type pattern struct {
	characters []spellings
	mask       string
	// In base64, the character before or after the pattern may hold some bits of the value.
	sharesFirst, sharesLast bool
	mayBeCut                bool
}

// NewMasker returns a Masker of whole values.
func NewMasker(values []Value) *Masker { return newMasker(values, false) }

// NewPrefixMasker returns a Masker that also masks a value's start before an ellipsis, which is what a shortened title or URL shows.
// It confirms a guess at a prefix, so it is only for a session that has typed the value.
func NewPrefixMasker(values []Value) *Masker { return newMasker(values, true) }

func newMasker(values []Value, mayBeCut bool) *Masker {
	if len(values) == 0 {
		return nil
	}
	m := new(Masker)
	for _, value := range values {
		mask := "<secret:" + value.Name + ">"
		m.kept = append(m.kept, mask, Reference(value.Name))
		m.add(&pattern{characters: inAnyCase(value.Text), mask: mask, mayBeCut: mayBeCut})
		if shown := strings.Join(strings.Fields(value.Text), " "); shown != value.Text { // a page collapses spaces
			m.add(&pattern{characters: inAnyCase(shown), mask: mask, mayBeCut: mayBeCut})
		}
		m.add(inBase64([]byte(value.Text), mask)...)
		if latin1 := inLatin1(value.Text); latin1 != nil {
			m.add(inBase64(latin1, mask)...)
		}
	}
	return m
}

func (m *Masker) add(patterns ...*pattern) {
	for _, p := range patterns {
		for _, spelling := range p.characters[0] {
			if listed := &m.byFirstByte[spelling[0]]; !slices.Contains(*listed, p) {
				*listed = append(*listed, p)
			}
			for _, next := range p.characters[1] {
				m.mayStart[spelling[0]][(spelling + next)[1]] = true
			}
		}
	}
}

// Mask returns the text without the values.
func (m *Masker) Mask(text string) string {
	if m == nil {
		return text
	}
	var masked strings.Builder
	copied := 0
	for at := 0; at < len(text)-1; at++ {
		if first := text[at]; !m.mayStart[first][text[at+1]] && first != '<' && first != '{' {
			continue
		}
		if n := m.keptLength(text[at:]); n > 0 {
			at += n - 1
			continue
		}
		p, length := m.longestMatch(text[at:])
		if p == nil {
			continue
		}
		start, end := at, at+length
		if p.sharesFirst && start > copied && isBase64(text[start-1]) {
			start--
		}
		if p.sharesLast && end < len(text) && isBase64(text[end]) {
			end++
		}
		masked.WriteString(text[copied:start])
		masked.WriteString(p.mask)
		copied, at = end, end-1
	}
	if copied == 0 {
		return text
	}
	return masked.String() + text[copied:]
}

func (m *Masker) keptLength(text string) int {
	if strings.HasPrefix(text, "<secret:") || strings.HasPrefix(text, "{{secret:") {
		for _, kept := range m.kept {
			if strings.HasPrefix(text, kept) {
				return len(kept)
			}
		}
	}
	return 0
}

// longestMatch prefers the longest, because one value may be the start of another.
func (m *Masker) longestMatch(text string) (longest *pattern, length int) {
	for _, p := range m.byFirstByte[text[0]] {
		if n := p.match(text); n > length {
			longest, length = p, n
		}
	}
	return longest, length
}

// match returns how many bytes at the start of the text are the pattern, or 0.
// It follows all readings at once: a backslash may be itself or begin an escape, and backtracking would take exponential time.
func (p *pattern) match(text string) (length int) {
	var first, second [4]int
	ends, next := first[:1], second[:0]
	for matched, character := range p.characters {
		for _, end := range ends {
			rest := text[end:]
			for _, spelling := range character {
				if p.mayBeCut && matched >= ShortestValue {
					if kept, isCut := cutInside(spelling, rest); isCut {
						length = max(length, end+kept)
					}
				}
				if rest != "" && rest[0] == spelling[0] && strings.HasPrefix(rest, spelling) && !slices.Contains(next, end+len(spelling)) {
					next = append(next, end+len(spelling))
				}
			}
		}
		if len(next) == 0 {
			return length
		}
		ends, next = next, ends[:0]
	}
	return slices.Max(ends)
}

// cutInside reports whether the text starts with some bytes of the spelling, or none, and then an ellipsis.
func cutInside(spelling, text string) (kept int, isCut bool) {
	for kept < len(spelling)-1 && kept < len(text) && text[kept] == spelling[kept] {
		kept++
	}
	return kept, strings.HasPrefix(text[kept:], "…") || strings.HasPrefix(text[kept:], "...")
}

func isBase64(b byte) bool {
	return b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' || b >= '0' && b <= '9' || strings.IndexByte("+/-_", b) >= 0
}
