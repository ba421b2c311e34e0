package daemon

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/wire"
)

func FuzzParseHello(f *testing.F) {
	own, err := json.Marshal(wire.Hello{Wire: wire.Version, Request: wire.ServeMCP, Options: config.Default()})
	require.NoError(f, err)
	parsed, err := parseHello(own)
	require.NoError(f, err)
	require.True(f, parsed.understood)
	for _, seed := range []string{string(own), "", "null", "[]", `{"wire":2,"request":"stop","options":7}`, `{"wire":1,"request":"mcp","new":1}`, `{"version":"1.x"}`, "\xff{"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		first, err := parseHello(line)
		if compareVersion(first.Hello); err != nil || !first.understood {
			return
		}
		require.Equal(t, wire.Version, first.Wire)
		encoded, err := json.Marshal(first.Hello)
		require.NoError(t, err)
		second, err := parseHello(encoded)
		require.NoError(t, err)
		require.True(t, second.understood)
		require.Equal(t, first.Request, second.Request)
	})
}
