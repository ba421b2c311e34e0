package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// setSecret pipes a value into secret set.
func (m *mux) setSecret(t *testing.T, value string, arguments ...string) output {
	t.Helper()
	cmd := m.Command(bounded(t), append([]string{"secret", "set"}, arguments...)...)
	cmd.Stdin = strings.NewReader(value)
	return finish(t, cmd)
}

func (m *mux) storeSecret(t *testing.T, value string, arguments ...string) {
	t.Helper()
	ran := m.setSecret(t, value, arguments...)
	require.Zero(t, ran.code, ran.stderr)
}

func TestSecretsAreSetListedAndRemoved(t *testing.T) {
	t.Parallel()
	m := newMuxWithoutBrowser(t)
	file := filepath.Join(m.State(), "secrets.json")
	assert.Contains(t, m.succeeds(t, "secret", "list"), "There are no secrets")
	for cause, given := range map[string][]string{
		"takes only a name":  {"", "key", "hunter2", "--site=a.example"},
		"needs the site":     {"hunter2", "key"},
		"not a host name":    {"hunter2", "key", "--site=a b"},
		"anyone can have":    {"hunter2", "key", "--site=github.io"},
		"a secret's name":    {"hunter2", "my key", "--site=a.example"},
		"is empty":           {"\r\n", "key", "--site=a.example"},
		"several lines":      {"hunter2\nuser: ann\n", "key", "--site=a.example"},
		"too short to be":    {"hun", "key", "--site=a.example"},
		"longer than":        {strings.Repeat("hunter2", 2000), "key", "--site=a.example"},
		"not base32":         {"hunter2 hunter2 hunter2 1", "key", "--site=a.example", "--totp"},
		"is for a --command": {"hunter2", "key", "--site=a.example", "--timeout=1s"},
		"at most 5m":         {"", "key", "--site=a.example", "--timeout=1h", "--command=true"},
	} {
		ran := m.setSecret(t, given[0], given[1:]...)
		assert.NotZero(t, ran.code, cause)
		assert.Contains(t, ran.stderr, cause)
		assert.NotContains(t, ran.stdout+ran.stderr, "hunter2")
	}
	assert.NoFileExists(t, file)

	m.storeSecret(t, "an old one", "shop", "--site=old.example")
	assert.Contains(t, m.setSecret(t, "\ufeffhunter2 \r\n", "Shop", "--site=https://Shop.Example/login", "--site=id.example").stdout, "Replaced")
	m.storeSecret(t, totpSeed, "code", "--site=shop.example", "--totp")
	m.storeSecret(t, "", "bank", "--site=bank.example", "--command=pass show bank")
	assert.Equal(t, "bank  bank.example             value from a command\ncode  shop.example             one-time code\nShop  shop.example,id.example  value\n", m.succeeds(t, "secret", "list"))
	assert.NotRegexp(t, "hunter2|pass show|"+totpSeed, m.succeeds(t, "secret", "list", "--json"))
	assert.Regexp(t, `(?s)"version": 1.*"value": "hunter2 "`, readFile(t, file))
	assertPrivate(t, m.State())

	m.succeeds(t, "secret", "remove", "SHOP")
	assert.NotContains(t, readFile(t, file), "hunter2")
	assert.Contains(t, m.run(t, "secret", "remove", "shop").stderr, `there is no secret "shop"`)
}
