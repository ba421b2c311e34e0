package secrets

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"
)

// spellings are the ways in which one character may be written.
// Encoders disagree on which characters they escape, so a value is matched character by character.
type spellings []string

var namedEscapes = map[rune][]string{
	' ': {"+", "%2B", "\u00a0"}, '&': {"&amp;"}, '<': {"&lt;"}, '>': {"&gt;"}, '\'': {"&apos;"}, '"': {"&quot;", `""`},
}

// escapesOf returns a character, and its escapes in URLs, JSON, HTML, Markdown and CSV. URLs and JSON may be nested once.
func escapesOf(r rune) spellings {
	plain := string(r)
	if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		return spellings{plain}
	}
	all := append(spellings{plain, `\` + plain, `\\` + plain, `\\\` + plain, fmt.Sprintf("&#%d;", r), fmt.Sprintf("&#%03d;", r)}, namedEscapes[r]...)
	for _, hex := range []string{"x", "X"} {
		var inURL, inJSON string
		for _, b := range []byte(plain) {
			inURL += fmt.Sprintf("%%%02"+hex, b)
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			inJSON += fmt.Sprintf(`\u%04`+hex, unit)
		}
		// A form in a page that declares no encoding is sent in Windows-1252, with a character reference for all else.
		if b, exists := charmap.Windows1252.EncodeRune(r); exists {
			all = append(all, fmt.Sprintf("%%%02"+hex, b))
		} else {
			all = append(all, fmt.Sprintf("%%26%%23%d%%%"+hex, r, ';'))
		}
		all = append(all, inURL, strings.ReplaceAll(inURL, "%", "%25"), inJSON, strings.ReplaceAll(inJSON, `\`, `\\`), fmt.Sprintf("&#x%"+hex+";", r))
	}
	return all
}

func spell(variants ...rune) (all spellings) {
	for _, r := range variants {
		all = append(all, escapesOf(r)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// inAnyCase spells a value in either letter case, since styles and servers change that.
func inAnyCase(value string) (characters []spellings) {
	for _, r := range value {
		characters = append(characters, spell(r, unicode.ToLower(r), unicode.ToUpper(r)))
	}
	return characters
}

// inBase64 returns the patterns of a value at each of the three offsets that it can have in longer data, in both alphabets.
func inBase64(value []byte, mask string) (patterns []*pattern) {
	urlSafe := map[rune][]rune{'+': {'-'}, '/': {'_'}}
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
		firstBit, endBit := 8*offset, 8*(offset+len(value))
		p := &pattern{mask: mask, sharesFirst: firstBit%6 != 0, sharesLast: endBit%6 != 0}
		for _, r := range encoded[(firstBit+5)/6 : endBit/6] {
			p.characters = append(p.characters, spell(append(urlSafe[r], r)...))
		}
		patterns = append(patterns, p)
	}
	return patterns
}

// inLatin1 returns the bytes that a page's btoa encodes, or nil if they are the UTF-8 ones or it would fail.
func inLatin1(value string) (encoded []byte) {
	for _, r := range value {
		if r > unicode.MaxLatin1 {
			return nil
		}
		encoded = append(encoded, byte(r))
	}
	if len(encoded) == len(value) {
		return nil
	}
	return encoded
}
