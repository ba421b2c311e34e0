//go:build unix

package sites

import (
	"errors"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A named pipe stands for a disk that hangs. If a lookup waited for it, so would the CDP reader, and this test would time out.
func TestLookupsDoNotWaitForTheDisk(t *testing.T) {
	rules := rulesOf(t, `{"version": 1, "sites": {"bank.example": "deny"}}`)
	require.NoError(t, errors.Join(os.Remove(rules.path), syscall.Mkfifo(rules.path, 0o600)))
	refreshed := make(chan struct{})
	go func() {
		defer close(refreshed)
		rules.Refresh()
	}()
	pipe, err := os.OpenFile(rules.path, os.O_WRONLY, 0) // returns once Refresh is reading
	require.NoError(t, err)

	decision, err := rules.Decide("bank.example")
	require.NoError(t, err)
	assert.Equal(t, Deny, decision)
	assert.True(t, rules.DeniesAny())

	_, err = pipe.WriteString(`{"version": 1, "sites": {}}`)
	require.NoError(t, errors.Join(err, pipe.Close()))
	<-refreshed
	assert.False(t, rules.DeniesAny())
}
