package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The PATH has only stand-ins, so nothing is really installed.
func TestMakeInstallsOnlyTheDebianPackagesThatAreMissing(t *testing.T) {
	bin := t.TempDir()
	need := func() output {
		cmd := exec.CommandContext(bounded(t), "../scripts/need", "browser", "display", "node")
		cmd.Env = []string{"PATH=" + bin}
		return finish(t, cmd)
	}
	env, err := exec.LookPath("env")
	require.NoError(t, err)
	require.NoError(t, os.Symlink(env, filepath.Join(bin, "env")))
	writeFile(t, bin, "id", "#!/bin/sh\necho 0\n")
	writeFile(t, bin, "npm", "#!/bin/sh\n")

	elsewhere := need()
	assert.Equal(t, 1, elsewhere.code)
	assert.Contains(t, elsewhere.stderr, "chromium fonts-liberation xvfb\n")

	aptGet := writeFile(t, bin, "apt-get", "#!/bin/sh\necho \"$@\" >>\"$0.calls\"\n")
	require.Zero(t, need().code)
	assert.Regexp(t, `^update .*\ninstall .* chromium fonts-liberation xvfb\n$`, readFile(t, aptGet+".calls"))
}
