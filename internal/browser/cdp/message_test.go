package cdp

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/fetch"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// buffered passes a message through a buffer, in parts whose odd size splits escapes and characters.
func buffered(t *testing.T, message string) cdproto.Message {
	var buffer MessageBuffer
	for part := range slices.Chunk([]byte(message), 4099) {
		_, _ = buffer.Write(part)
	}
	decoded, err := Decode[cdproto.Message](buffer.Bytes())
	require.NoError(t, err)
	return decoded
}

func TestAStringIsCutBetweenCharacters(t *testing.T) {
	t.Parallel()
	for encoded, character := range map[string]string{"x": "x", "€": "€", `\"`: `"`, `\\`: `\`, `\u20ac`: "€"} {
		whole := strings.Repeat(encoded, maxEvent/len(encoded)+1)
		msg := buffered(t, `{"method":"A.b","params":{"text":"`+whole+`","after":"kept"},"sessionId":"S"}`)
		params, err := Decode[map[string]any](msg.Params)
		require.NoError(t, err)
		text, _ := params["text"].(string)
		assert.Equal(t, longString, strings.Count(text, character), encoded)
		assert.Equal(t, "... <truncated>", strings.TrimLeft(text, character), encoded)
		assert.Equal(t, "kept", params["after"])
		assert.EqualValues(t, "S", msg.SessionID)
		assert.InDelta(t, len(whole), Event{Params: msg.Params}.TruncatedFrom(), 100)
	}
}

func TestAnEventOfManyPartsKeepsItsIDs(t *testing.T) {
	t.Parallel()
	entry := fmt.Sprintf(`{"bytes":%q}`, base64.StdEncoding.EncodeToString(make([]byte, longString)))
	var headers strings.Builder
	for n := range 10_000 {
		fmt.Fprintf(&headers, `"h%d":"],}",`, n)
	}
	msg := buffered(t, `{"sessionId":"S","method":"Fetch.requestPaused","params":{"request":{"postDataEntries":[`+strings.Repeat(entry+",", 12)+entry+
		`],"headers":{`+headers.String()+`"last":""},"method":"POST"},"requestId":"R"}}`)
	assert.Less(t, len(msg.Params), maxEvent+2*longString)
	paused, err := Decode[fetch.EventRequestPaused](msg.Params)
	require.NoError(t, err)
	assert.EqualValues(t, "R", paused.RequestID)
	assert.Equal(t, "POST", paused.Request.Method)
	assert.Len(t, paused.Request.Headers, 1)
}

func TestAReplyIsWholeOrAnError(t *testing.T) {
	t.Parallel()
	result := `{"data":"` + strings.Repeat("x", 2*maxEvent) + `"}`
	assert.Len(t, buffered(t, `{"id":7,"result":`+result+`}`).Result, len(result))

	var buffer MessageBuffer
	_, _ = buffer.Write([]byte(`{"id":7,"result":` + result[:maxEvent]))
	_, _ = buffer.Write(make([]byte, maxReply))
	failed, err := Decode[cdproto.Message](buffer.Bytes())
	require.NoError(t, err)
	assert.EqualValues(t, 7, failed.ID)
	assert.Contains(t, failed.Error.Message, "the limit is 256")
}
