package config

import (
	"os"
	"path/filepath"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t *testing.T, args ...string) (Options, error) {
	t.Helper()
	line, err := parseFlags(Rewrite(args, false))
	require.NoError(t, err)
	return line.Options()
}

func mustParse(t *testing.T, args ...string) Options {
	t.Helper()
	options, err := parse(t, args...)
	require.NoError(t, err)
	return options
}

// isolate hides the settings of whoever runs the test, and returns the configuration folder.
func isolate(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", dir)
	for _, flag := range Flags {
		if flag.Env != "" {
			t.Setenv(flag.Env, "")
		}
	}
	return dir
}

func saved(t *testing.T, path, content string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestFlagSpellingsAreEquivalent(t *testing.T) {
	isolate(t)
	for _, spellings := range [][][]string{
		{{"--no-category-network"}, {"--categoryNetwork=false"}, {"--category-network", "false"}, {"--no-categoryNetwork"}},
		{{"--userDataDir=/a"}, {"--user-data-dir", "/a"}},
		{{"--workspace", "/a", "/b"}, {"--filesystemRoot=/a", "--workspace=/b"}},
		{{"--chromeArg=--mute"}, {"--chrome-arg", "--mute"}},
		{{"-e", "/a"}, {"--executablePath", "/a"}},
	} {
		want := mustParse(t, spellings[0]...)
		assert.NotEqual(t, want, mustParse(t))
		for _, args := range spellings[1:] {
			assert.Equal(t, want, mustParse(t, args...), args)
		}
	}
}

func TestPrecedenceIsFlagsThenEnvThenFile(t *testing.T) {
	dir := isolate(t)
	saved(t, filepath.Join(dir, "cd4a", "config.json"), `{"userDataDir": "/file", "executablePath": "/file", "workspace": ["/file"], "slim": true}`)
	t.Setenv("CDMCP_MUX_USER_DATA_DIR", "/variable")
	t.Setenv("CDMCP_MUX_CHROMIUM", "/variable")
	options := mustParse(t, "-e", "/flag", "--workspace=/flag")
	assert.Equal(t, "/flag", options.Launch.Executable)
	assert.Equal(t, []string{"/flag"}, options.Workspaces)
	assert.Equal(t, "/variable", options.Launch.UserDataDir)
	assert.True(t, options.Switches[Slim])
}

func TestFileEncodingAndCaseDoNotMatter(t *testing.T) {
	path := filepath.Join(isolate(t), "settings.json")
	const clean = `{"version": 1, "headless": true, "channel": "beta"}`
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	want := mustParse(t, "--headless", "--channel=beta")
	for _, content := range []string{clean, "\ufeff" + clean, string(wide), "\r\n{\r\n\r\n\"Headless\": \"TRUE\",\r\n\"CHANNEL\": \"Beta\"}\r\n"} {
		assert.Equal(t, want, mustParse(t, "--config", saved(t, path, content)), content)
	}
}

func TestBadFileErrorsNameTheCause(t *testing.T) {
	path := filepath.Join(isolate(t), "settings.json")
	for content, want := range map[string]string{
		"{\n\"headless\": true,\n}":    "line 3",
		`["headless"]`:                 "one JSON object",
		`{"hedless": true}`:            `"hedless" is not a setting`,
		`{"headless": "perhaps"}`:      "must be true or false",
		`{"viewport": ["1x1", "2x2"]}`: "takes one value",
		`{"version": 2}`:               "Upgrade",
		`{"watchConfig": true}`:        "is not supported",
	} {
		_, err := parse(t, "--config", saved(t, path, content))
		assert.ErrorContains(t, err, want)
	}
}
