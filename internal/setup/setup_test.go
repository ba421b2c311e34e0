package setup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var server = Server{Command: `/opt/my "tools"/cdmcp-mux`, Env: map[string]string{"XDG_STATE_HOME": "/state"}}

// written merges the server into a client's file with this content, twice, which must make no difference.
func written(t *testing.T, name, content string) (string, error) {
	t.Helper()
	var client Client
	for _, known := range Clients() {
		if known.Name == name {
			client = known
		}
	}
	client.Path = filepath.Join(t.TempDir(), "settings")
	require.NoError(t, os.WriteFile(client.Path, []byte(content), 0o600))
	failure := client.Write(server)
	once, err := os.ReadFile(client.Path)
	require.NoError(t, err)
	require.Equal(t, failure == nil, client.Write(server) == nil)
	twice, err := os.ReadFile(client.Path)
	require.NoError(t, err)
	require.Equal(t, string(once), string(twice))
	return string(once), failure
}

func TestJSONKeepsAllElse(t *testing.T) {
	merged, err := written(t, "vscode", "\ufeff{\r\n  // mine\r\n  \"big\": 12345678901234567890,\r\n  \"servers\": {\"other\": {\"command\": \"x\"},},\r\n}\r\n")
	require.NoError(t, err)
	assert.True(t, strings.HasPrefix(merged, "{\r\n  // mine\r\n  \"big\": 12345678901234567890,\r\n  \"servers\": {\"other\": {\"command\": \"x\"},"), merged)
	assert.Contains(t, merged, `"cdmcp-mux":{"type":"stdio","command":"/opt/my \"tools\"/cdmcp-mux","env":{"XDG_STATE_HOME":"/state"}}`)

	merged, err = written(t, "cursor", `{"mcpServers": {"a/b": {"command": "cdmcp-mux", "args": ["--slim"], "env": {"KEPT": "1"}}}}`)
	require.NoError(t, err)
	assert.JSONEq(t, `{"mcpServers": {"a/b": {"command": "/opt/my \"tools\"/cdmcp-mux", "args": ["--slim"], "env": {"KEPT": "1", "XDG_STATE_HOME": "/state"}}}}`, merged)
}

func TestTOMLKeepsAllElse(t *testing.T) {
	const others = "# mine\nmodel = 'x'\n\n[mcp_servers.other]\ncommand = \"y\" # theirs\n"
	merged, err := written(t, "codex", others+"\n[mcp_servers.chrome]\ncommand = 'cdmcp-mux'\ntool_timeout_sec = 600\n\n[profiles.fast]\nmodel = 'z'\n")
	require.NoError(t, err)
	assert.Equal(t, others+`
[profiles.fast]
model = 'z'

[mcp_servers.chrome]
command = '/opt/my "tools"/cdmcp-mux'
tool_timeout_sec = 600

[mcp_servers.chrome.env]
XDG_STATE_HOME = '/state'
`, merged)
}

func TestAFileThatCannotBeMergedIsLeftAlone(t *testing.T) {
	for _, c := range []struct{ client, content, cause string }{
		{"claude", "{\n\"mcpServers\": {", "line 2"},
		{"gemini", "[]", "not a JSON object"},
		{"cursor", `{"mcpServers": "none"}`, "was not changed"},
		{"codex", "a = 1\nb =", "line 2"},
		{"codex", "mcp_servers = {other = {command = 'x'}}", "not written as [mcp_servers.NAME] tables"},
	} {
		after, err := written(t, c.client, c.content)
		assert.ErrorContains(t, err, c.cause)
		assert.Equal(t, c.content, after)
	}
}
