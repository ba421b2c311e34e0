package cdp_test

import (
	"io"
	"strings"
	"testing"

	"github.com/chromedp/cdproto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/browser/cdp"
)

func TestThePipeReadsWhatAJSONDecoderWould(t *testing.T) {
	t.Parallel()
	messages := []string{
		`{"method":"A.b","params":{"text":"x"},"sessionId":"S"}`,
		`{"method":"A.b","params":{"text":"\",\"sessionId\":\"other\"}","sessionId":"inner"},"sessionId":"S"}`,
		`{"method":"A.b","params":{"a":1,"sessionId":"inner"}}`,
		`{"method":"A.b","sessionId":"S"}`,
		`{"method":"A.b"}`,
		`{"method":"A.b","params":{},"sessionId":"S","novel":"x"}`,
		`{"id":1,"result":{"method":"A.b"},"sessionId":"S"}`,
		`{"method":"A.b","params":{"text":"` + strings.Repeat("x", 200_000) + `"},"sessionId":"S"}`,
	}
	pipe := cdp.NewPipe(io.NopCloser(strings.NewReader(strings.Join(messages, "\x00")+"\x00")), nil)
	for _, encoded := range messages {
		want, err := cdp.Decode[cdproto.Message]([]byte(encoded))
		require.NoError(t, err)
		var got cdproto.Message
		require.NoError(t, pipe.Read(t.Context(), &got))
		assert.Equal(t, want, got)
	}
	assert.ErrorIs(t, pipe.Read(t.Context(), new(cdproto.Message)), io.EOF)
}
