package secrets

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func inJSON(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded[1 : len(encoded)-1])
}

func TestAValueIsMaskedInEveryEncoding(t *testing.T) {
	encoders := map[string]func(string) string{
		"plain": func(s string) string { return s }, "upper case": strings.ToUpper, "HTML": html.EscapeString,
		"query": url.QueryEscape, "path": url.PathEscape, "query twice": func(s string) string { return url.QueryEscape(url.QueryEscape(s)) },
		"JSON": inJSON, "JSON twice": func(s string) string { return inJSON(inJSON(s)) },
	}
	characters := rapid.RuneFrom([]rune(`abXY09 "'\/%&+=<>#?~é€😀`))
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOfN(characters, 4, 20, -1).Draw(t, "start") + "four" + rapid.StringOfN(characters, 0, 4, -1).Draw(t, "end")
		masker := NewMasker([]Value{{"key", value}})
		for name, encode := range encoders {
			require.Equal(t, "(<secret:key>)", masker.Mask("("+encode(value)+")"), name)
		}
		before := strings.Repeat("u", rapid.IntRange(0, 5).Draw(t, "offset"))
		for _, alphabet := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			masked := masker.Mask(url.QueryEscape(alphabet.EncodeToString([]byte(before + value))))
			require.Regexp(t, fmt.Sprintf(`^.{%d}<secret:key>(%%2[BF])?$`, len(before)*8/6), strings.NewReplacer("%2B<", "<", "%2F<", "<").Replace(masked))
		}
	})
}

func TestMasking(t *testing.T) {
	masker := NewMasker([]Value{{"short", "secret"}, {"long", "secret-horse"}, {"latin", "clé*secrète"}, {"mixed", "5€-да"}, {"spaced", "two  words "}})
	for text, want := range map[string]string{
		"a secret-horse, a secret":                                     "a <secret:long>, a <secret:short>",
		"{{secret:long}} <secret:short>":                               "{{secret:long}} <secret:short>",
		"5%80-%26%231076%3B%26%231072%3B":                              "<secret:mixed>",
		"cl%E9*secr%E8te":                                              "<secret:latin>",
		`clé\*secrète`:                                                 "<secret:latin>",
		strconv.QuoteToASCII("clé*secrète"):                            `"<secret:latin>"`,
		base64.StdEncoding.EncodeToString([]byte("cl\xe9*secr\xe8te")): "<secret:latin>=",
		"<two words>":                                                  "<<secret:spaced>>",
		"secre… and secre":                                             "secre… and secre",
	} {
		assert.Equal(t, want, masker.Mask(text))
	}
}

func TestACutValueIsMaskedBeforeItsEllipsis(t *testing.T) {
	masker := NewPrefixMasker([]Value{{"key", "correct horse"}})
	assert.Equal(t, "<secret:key>… <secret:key>... <secret:key>... cor… correct", masker.Mask("correct h… correct%20ho... correct%2... cor… correct"))
}

func TestAPageOfBackslashesIsMaskedInBoundedTime(t *testing.T) {
	text := strings.Repeat(`\`, 500)
	assert.Equal(t, text, NewMasker([]Value{{"key", strings.Repeat(`\`, 40) + "x"}}).Mask(text))
}

func BenchmarkMask(b *testing.B) {
	text := strings.Repeat(`uid=e14 link "The quick brown fox, 1042" url="https://example.com/a?b=c"`+"\n", 330)
	for _, count := range []int{0, 1, 20} {
		var values []Value
		for i := range count {
			values = append(values, Value{"key", fmt.Sprintf("%cx7-horse-%d", 'a'+i, i)})
		}
		masker := NewMasker(values)
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			for b.Loop() {
				masker.Mask(text)
			}
		})
	}
}
