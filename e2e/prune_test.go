package e2e

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/wire"
)

func TestANewDaemonRemovesWhatSessionsLeftLongAgo(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), serve(t, routes{"/": "<title>Shop</title>"})
	otherDaemon := []string{"--socket=" + filepath.Join(m.Home, "other.sock"), "--profile=other"}
	t.Cleanup(func() { finish(t, m.Command(context.Background(), "stop", otherDaemon[0])) })
	screenshot := func(session string, flags ...string) string {
		m.succeeds(t, append(flags, "open", site.URL, "--session="+session)...)
		var result wire.Result
		require.NoError(t, json.Unmarshal([]byte(m.succeeds(t, append(flags, "shot", "--json", "--session="+session)...)), &result))
		return result.Images[0]
	}
	epitaph := func(session string) string { return filepath.Join(m.State(), "ended", session+".json") }
	old, recent, live := screenshot("old"), screenshot("recent"), screenshot("live", otherDaemon...)
	m.succeeds(t, "stop")
	scenario := writeFile(t, m.State(), "scenarios/kept.batch", "tabs")
	longAgo := time.Now().AddDate(0, 0, -31)
	for _, path := range []string{old, filepath.Dir(old), epitaph("old"), filepath.Dir(recent), live, filepath.Dir(live), epitaph("live"), scenario} {
		require.NoError(t, os.Chtimes(path, longAgo, longAgo))
	}

	m.connect(t)
	eventually(t, "the old session's folder is gone", func() bool {
		_, err := os.Stat(filepath.Dir(old))
		return os.IsNotExist(err)
	})
	assert.NoFileExists(t, epitaph("old"))
	for _, path := range []string{recent, epitaph("recent"), live, epitaph("live"), scenario} {
		assert.FileExists(t, path)
	}
}
