package keys

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParseIgnoresModifierCase(f *testing.F) {
	for _, seed := range []string{"a", "Enter", "Ctrl+a", "Control++", "+", "++", "", "Shift+", "é", "\x00", "Meta+Shift+ArrowLeft", "F13", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, key string) {
		upper, errUpper := Parse("ALT+" + key)
		lower, errLower := Parse("alt+" + key)
		require.Equal(t, errUpper == nil, errLower == nil)
		require.Equal(t, upper, lower)
		if _, err := Parse(key); err != nil {
			require.NotEmpty(t, strings.TrimSpace(err.Error()))
		}
	})
}
