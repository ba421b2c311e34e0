package pdftext

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPagesBeforeALimitAreKept(t *testing.T) {
	for name, rest := range map[string]string{"the child ends": `"Tw`, "too much text": `"` + strings.Repeat("x", maxText) + `"`} {
		text, err := decode(strings.NewReader(`{"PageCount": 3} "One" ` + rest))
		require.NoError(t, err, name)
		assert.Equal(t, Text{PageCount: 3, Pages: []string{"One"}}, text, name)
	}
	_, err := decode(strings.NewReader(`{"PageCount": 3}`))
	assert.ErrorIs(t, err, ErrUnreadable)
}
