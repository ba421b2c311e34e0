package daemon

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cdmcp-mux/internal/wire"
)

func TestAPanicInAShellCallIsThatCallsError(t *testing.T) {
	result := runCall(t.Context(), nil, wire.Call{Tool: "list_pages"}) // it panics without a session
	assert.Equal(t, wire.ExitError, result.ExitCode)
	assert.Contains(t, result.Text, "internal error in cdmcp-mux")
}
