package wire

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRefusalUsesOnlyTheRequestID(t *testing.T) {
	for line, id := range map[string]string{
		`{"id":1,"method":"a","params":[?]}`:           "1",
		`{"method":"a","params":[?], "id" : "x" }`:     `"x"`,
		`{"method":"a","params":{"b":?,"id":2}}`:       "null",
		`{"method":"a","params":[?],"b":",\"id\":3}"}`: "null",
		`{"result":[?],"id":4}`:                        "null",
		`{"id":5,"error":[?]}`:                         "null",
	} {
		assert.Equal(t, id, string(Peek([]byte(line)).ErrorResponse(0, "").ID), line)
	}
}

func FuzzRefusalIsValidJSON(f *testing.F) {
	for _, seed := range []string{"", "{", `{"id":`, `{"method":"a","params":?,"id":007}`, "{\"method\":\"a\",\"b\":?,\"id\":\"\n\"}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		_, err := json.Marshal(Peek(line).ErrorResponse(0, ""))
		assert.NoError(t, err)
	})
}
