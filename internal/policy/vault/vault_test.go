package vault

import (
	"encoding/base32"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The keys and codes are the test vectors of RFC 6238, for the time 59.
func TestSeedsAsAppsShowThem(t *testing.T) {
	key := func(length int) string {
		return base32.StdEncoding.EncodeToString([]byte(strings.Repeat("1234567890", 7)[:length]))
	}
	for given, code := range map[string]string{
		key(20): "287082",
		"  gezd gnbv gy3t qojq\u00a0gezd-gnbv gy3t qojq\n":                                       "287082",
		"otpauth://totp/Shop 100%:ann@a.example?issuer=100%&secret=" + key(20) + "&amp;digits=8": "94287082",
		"OTPAUTH://TOTP/a?Secret=" + key(32) + "&Digits=8&Algorithm=sha256":                      "46119246",
		"otpauth://totp/a?digits=8&algorithm=SHA-512&secret=" + strings.Trim(key(64), "="):       "90693936",
		"otpauth://totp/a?period=60&secret=" + key(20):                                           "755224",
	} {
		seed, err := parseSeed(given)
		require.NoError(t, err, given)
		generated, err := seed.code(time.Unix(59, 0))
		require.NoError(t, err)
		assert.Equal(t, code, generated, given)
	}
	for given, cause := range map[string]string{
		"287 082": "too short", "otpauth://totp/a": "missing", key(20)[:31] + "1": "not base32", key(20) + "A": "too few or too many",
		"otpauth://hotp/a?secret=" + key(20): "Counter-based", "otpauth://totp/a?digits=many&secret=" + key(20): "digits",
		"otpauth://totp/a?period=0&secret=" + key(20): "period", "otpauth://totp/a?algorithm=MD4&secret=" + key(20): "algorithm",
	} {
		_, err := parseSeed(given)
		require.ErrorContains(t, err, cause, given)
		assert.NotContains(t, strings.ToUpper(err.Error()), key(20)[:8])
	}
}

func withSecret(t *testing.T, sites ...string) *Vault {
	path := filepath.Join(t.TempDir(), "secrets.json")
	_, err := Set(path, Secret{Name: "key", Sites: sites, Value: "hunter2"})
	require.NoError(t, err)
	return Open(path)
}

func TestWhichOriginsMayHaveASecret(t *testing.T) {
	access := &Access{Vault: withSecret(t, "HTTPS://Shop.Example:8443/login", "127.0.0.1", "[::1]", "10.0.0.1", "bücher.example")}
	text, err := access.Prepare("{{ Secret: KEY }}")
	require.NoError(t, err)
	for _, origin := range []string{"https://shop.example", "https://id.shop.example:444", "https://shop.example.", "http://127.0.0.1:81", "http://[::1]:81", "https://xn--bcher-kva.example"} {
		assert.NoError(t, text.CheckOrigin(origin), origin)
	}
	for origin, cause := range map[string]string{
		"https://myshop.example": "only for", "https://shop.example.evil.example": "only for", "https://shop.example@evil.example/": "only for",
		"http://shop.example": "needs HTTPS", "http://10.0.0.1": "needs HTTPS",
		"null": "no site", "": "no site", "file://shop.example/": "no site", "data:text/html,https://shop.example": "no site",
	} {
		assert.ErrorContains(t, text.CheckOrigin(origin), cause, origin)
	}
	access.Sites = []string{"id.shop.example"}
	assert.NoError(t, text.CheckOrigin("https://id.shop.example"))
	assert.ErrorContains(t, text.CheckOrigin("https://shop.example"), "--loginSites")
}

func TestADamagedFileIsRefusedWithoutBeingQuoted(t *testing.T) {
	v := withSecret(t, "shop.example")
	for content, cause := range map[string]string{
		`{"version": 1, "secrets": [{"value": hunter2}]}`:                  "not the JSON",
		`{"version": 1, "secrets": [{"name": "key", "value": "hunter2"}]}`: "entry 1: a secret needs the site",
		`{"version": 2, "secrets": {}}`:                                    "has version 2",
	} {
		require.NoError(t, os.WriteFile(v.path, []byte(content), 0o600))
		v.Refresh()
		_, err := (&Access{Vault: v}).Prepare("{{secret:key}}")
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "hunter2")
		assert.Equal(t, "<secret:key>", v.Mask("hunter2"), "what was known stays masked")
		assert.ErrorContains(t, Remove(v.path, "key"), cause, "the file is not overwritten")
	}
}

func TestSecretsThatAreSetAtOnceAreAllKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secrets.json")
	var setting sync.WaitGroup
	for i := range 8 {
		setting.Go(func() {
			_, err := Set(path, Secret{Name: fmt.Sprint("key", i), Sites: []string{"shop.example"}, Value: "hunter2"})
			assert.NoError(t, err)
		})
	}
	setting.Wait()
	all, err := Load(path)
	require.NoError(t, err)
	assert.Len(t, all, 8)
}
