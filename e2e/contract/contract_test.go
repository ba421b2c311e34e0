// Package contract checks that today's build keeps all that earlier releases offered to users and programs.
//
// testdata has a folder for each release, and in it a sorted file of facts for each part of the contract.
// A fact may not be lost, and no new requirement may be put on something that a release had. Additions pass.
//
// To add a release, check it out somewhere and run this, with a browser installed:
//
//	go test ./e2e/contract -contract.from /path/to/checkout -contract.release v1.2.3
//
// The facts come from running the built binary and from the exported names of the importable
// packages, so moving or renaming anything under internal changes none of them.
package contract

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	from    = flag.String("contract.from", "", "write the facts of the checkout in this `folder`, instead of checking today's build")
	release = flag.String("contract.release", "", "the `name` of the folder in testdata that -contract.from writes")
)

// build is a checkout and its binary.
type build struct{ checkout, binary string }

// parts read a build's facts. They try what the build documents, and also the subjects that releases have recorded,
// so that a flag which is no longer listed still counts as long as it works.
var parts = map[string]func(t *testing.T, b build, recorded facts) facts{
	"tools":    readTools,
	"settings": readSettings,
	"commands": readCommands,
	"daemon":   readDaemon,
	"browser":  readBrowser,
	"go":       readGoNames,
}

func TestReleasedContractsHold(t *testing.T) {
	require.Equal(t, *from == "", *release == "", "-contract.from and -contract.release go together")
	b := build{checkout: "../..", binary: filepath.Join(t.TempDir(), "cdmcp-mux")}
	if *from != "" {
		b.checkout = *from
	}
	b.goCommand(t, "build", "-o", b.binary, "./cmd/cdmcp-mux")

	for part, read := range parts {
		t.Run(part, func(t *testing.T) {
			t.Parallel()
			releases, recorded := loadReleases(t, part)
			found := read(t, b, recorded)
			if *from != "" {
				require.False(t, t.Failed())
				require.NoError(t, os.MkdirAll(filepath.Join("testdata", *release), 0o755))
				require.NoError(t, os.WriteFile(filepath.Join("testdata", *release, part+".txt"), []byte(found.String()), 0o644))
				return
			}
			require.NotEmpty(t, recorded)
			for name, released := range releases {
				if broken := breaks(released, found); len(broken) > 0 {
					assert.Fail(t, "today's build breaks the contract of "+name, strings.Join(broken, "\n"))
				}
			}
		})
	}
}

// loadReleases returns one part's facts for each release, and those of all releases together.
func loadReleases(t *testing.T, part string) (byRelease map[string]facts, all facts) {
	files, err := filepath.Glob(filepath.Join("testdata", "*", part+".txt"))
	require.NoError(t, err)
	byRelease, all = map[string]facts{}, facts{}
	for _, file := range files {
		name := filepath.Base(filepath.Dir(file))
		byRelease[name] = parseFacts(readFile(t, file))
		for f := range byRelease[name] {
			all[f] = true
		}
	}
	return byRelease, all
}

// goCommand runs the go tool in the checkout. It works without cgo, to share the compiled packages of make build.
func (b build) goCommand(t *testing.T, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = b.checkout, append(os.Environ(), "CGO_ENABLED=0"), &stderr
	printed, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return string(printed)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}
