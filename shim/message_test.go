package shim

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIDKeyNormalisesEqualIDs(t *testing.T) {
	key := func(id string) string { return idKey([]byte(id)) }
	assert.Equal(t, key("10000000"), key("1.0e7"))
	assert.Equal(t, key(`"é<"`), key(`"\u00e9\u003c"`))
	assert.NotEqual(t, key("1"), key(`"1"`))
	assert.NotEqual(t, key("1152921504606846977"), key("1152921504606846978"))
}
