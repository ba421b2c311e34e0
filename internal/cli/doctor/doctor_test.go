package doctor

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/config"
)

// machine returns a Machine whose root holds these files. browser names the executable among them.
func machine(t *testing.T, browser string, files map[string]string) Machine {
	root := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o700))
	}
	options := config.Default()
	options.Launch.Executable = filepath.Join(root, browser)
	return Machine{Options: options, Root: root, Profile: filepath.Join(root, "profiles", "default")}
}

func TestRemedyDependsOnTheMachine(t *testing.T) {
	const refusing = "#!/bin/sh\necho 'No usable sandbox!'\nexit 1\n"
	for remedy, file := range map[string]string{
		"This is a container": ".dockerenv", "AppArmor": "proc/sys/kernel/apparmor_restrict_unprivileged_userns", "Allow unprivileged user namespaces": "other",
	} {
		_, sandbox := machine(t, "chrome", map[string]string{"chrome": refusing, file: "1\n"}).tryBrowser(t.Context())
		assert.Equal(t, Failed, sandbox.State)
		assert.Contains(t, sandbox.Remedy, remedy)
	}

	wsl := machine(t, "chrome.exe", map[string]string{"chrome.exe": "MZ", "proc/sys/kernel/osrelease": "6.6.87.2-microsoft-standard-WSL2"})
	browser, _ := wsl.tryBrowser(t.Context())
	assert.Contains(t, browser.Remedy, "inside WSL")
	assert.Contains(t, wsl.display().Remedy, "WSLg")
}

func TestLocalDisplayNeedsItsSocket(t *testing.T) {
	m := machine(t, "", map[string]string{"tmp/.X11-unix/X1": ""})
	for display, want := range map[string]State{"DISPLAY=:1.0": OK, "DISPLAY=:2": Failed, "DISPLAY=remote:2": OK} {
		m.Environment.Display = []string{display}
		assert.Equal(t, want, m.display().State, display)
	}
}
