package sites

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func rulesOf(t *testing.T, content string) *Rules {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sites.json")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return Open(path, func() {})
}

func TestAFileThatWouldDropADenialIsRefused(t *testing.T) {
	for content, cause := range map[string]string{
		`{"bank.example": "deny"}`:                                     "does not have the form",
		`{"version": 1, "site": {"bank.example": "deny"}}`:             "does not have the form",
		`{"sites": {}, "bank.example": "deny"}`:                        "does not have the form",
		`{"version": "1", "sites": {}}`:                                "does not have the form",
		`{"sites": {"bank.example": "deny", "bank.example": "allow"}}`: "a duplicate key",
		`{"sites": {"bank.example, shop.example": "deny"}}`:            "is not a host",
		"{\"sites\": {\n\"bank.example\": \"deny\",}}":                 "line 2",
		`{"version": 2, "rules": []}`:                                  "Upgrade",
		"":                                                             "not plain JSON",
	} {
		_, err := rulesOf(t, content).Decide("bank.example")
		assert.ErrorContains(t, err, cause, content)
	}
}

func TestARuleAppliesToSubdomainsWithUnusualNames(t *testing.T) {
	rules := rulesOf(t, `{"version": 1, "sites": {"bank.example": "deny"}}`)
	for _, label := range []string{"www", "a{b", "a`b", "a%20b", "a%2Ab", "xn--a", "-"} {
		decision, err := rules.Decide(HostOf("https://" + label + ".bank.example:8443/"))
		require.NoError(t, err)
		assert.Equal(t, Deny, decision, label)
	}
}

func TestRemovingTheLastRuleLeavesAValidFile(t *testing.T) {
	rules := rulesOf(t, `{"version": 1, "sites": {"bank.example": "deny"}}`)
	_, err := rules.Set("bank.example", Undecided)
	require.NoError(t, err)
	assert.False(t, rules.DeniesAny())
}
