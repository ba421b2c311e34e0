package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// testdata/stored has a folder for each released version of the formats. Add to them; never change a sample.
func TestWhatVersion1StoredStillOpens(t *testing.T) {
	t.Parallel()
	site := account(t, routes{"/form": `<input aria-label="Name"><button onclick="document.title = 'Hello ' + this.previousSibling.value">Greet</button>`})
	m := newMux(t, "SITE="+site.URL, "VALUE_1=Ada")
	require.NoError(t, os.CopyFS(m.State(), os.DirFS("testdata/stored/1")))

	assert.Equal(t, "# cdmcp-mux batch 1\nopen https://shop.example/\nfill 'textbox \"Name\"' $VALUE_1\n", m.succeeds(t, "history", "--session=shop", "--batch=-"))
	assert.Equal(t, "deny   bank.example\nallow  docs.example.com\n", m.succeeds(t, "sites", "list"))
	assert.Equal(t, "bank  bank.example  value from a command\ncode  shop.example  one-time code\nshop  shop.example  value\n", m.succeeds(t, "secret", "list"))
	assert.Equal(t, "ada with no token", m.connect(t).whoIs(site.URL))
	exported := filepath.Join(m.Home, "logins.json")
	m.succeeds(t, "login", "--export", exported)
	assert.Contains(t, readFile(t, exported), "token-ada")
	assert.Regexp(t, "its daemon died.*--storage", m.run(t, "tabs", "--session=shop").stderr)
	assert.Contains(t, m.succeeds(t, "tabs", "--session=shop"), "30001: about:blank", "page ids skip those of the three daemons that died")
	assert.Contains(t, m.succeeds(t, "batch", filepath.Join(m.State(), "greet.batch"), "--config", filepath.Join(m.State(), "config.json")), "at 900")
	assert.Contains(t, m.succeeds(t, "scenario", "run", "greet", "--session=replay"), "Hello Grace")
}

func TestLoginsOfVersion2AndCheckpointsStillOpen(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	require.NoError(t, os.CopyFS(m.State(), os.DirFS("testdata/stored/2")))
	assert.Contains(t, m.succeeds(t, "login", "--list"), `The profile has:
  127.0.0.1: 1 cookie, 0 localStorage items
  chat.example: 0 cookies, 1 localStorage item
  shop.example: 0 cookies, 1 localStorage item, 1 sessionStorage item, 1 IndexedDB record, shared
Not copied from https://shop.example: its private file system.`)
	assert.Equal(t, "grace with no token", m.connect(t, "--session=editor", "--restore").whoIs(account(t, nil).URL))
}
