package docs

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The layout table in architecture.md defines the layers: a package may import only those in later rows.
func TestImportsPointDownTheLayout(t *testing.T) {
	page, err := os.ReadFile("architecture.md")
	require.NoError(t, err)
	rows := map[string]int{}
	for row, cells := range regexp.MustCompile("(?m)^\\| (`.*?) \\|").FindAllStringSubmatch(string(page), -1) {
		for folder := range strings.SplitSeq(strings.ReplaceAll(cells[1], "`", ""), ", ") {
			rows["cdmcp-mux/"+folder] = row + 1
		}
	}
	listed, err := exec.Command("go", "list", "-deps", "-f", `{{if and .Module .Module.Main}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "../cmd/cdmcp-mux").Output()
	require.NoError(t, err)
	require.Contains(t, string(listed), "cdmcp-mux/daemon")
	for line := range strings.Lines(string(listed)) {
		packages := strings.Fields(line)
		assert.NotZero(t, rows[packages[0]], "the layout lacks %s", packages[0])
		for _, imported := range packages[1:] {
			if strings.HasPrefix(imported, "cdmcp-mux/") {
				assert.Greater(t, rows[imported], rows[packages[0]], "%s imports %s", packages[0], imported)
			}
		}
	}
}
