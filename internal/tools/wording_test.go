package tools

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/base/remedy"
)

func TestEveryRemedyHasItsWords(t *testing.T) {
	sources, err := filepath.Glob("../tab/js/*.js")
	require.NoError(t, err)
	declared := map[remedy.Remedy]bool{}
	for _, name := range append(sources, "../base/remedy/remedy.go") {
		source, err := os.ReadFile(name)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(`(?:Remedy = "|\{remedy: ')(\w+)`).FindAllSubmatch(source, -1) {
			declared[remedy.Remedy(match[1])] = true
			assert.Contains(t, remedies, remedy.Remedy(match[1]), name)
		}
	}
	assert.Len(t, declared, len(remedies))
	for name, words := range remedies {
		assert.NotRegexp(t, `\w_\w`, regexp.MustCompile(`call \w+`).ReplaceAllString(words.shell, ""), "the shell's wording of %s names a tool", name)
	}
}
