package shim

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzReadFrame(f *testing.F) {
	for _, seed := range []string{"", "\x02\x00", "\x02\x00\x00\x00{}", "\x05\x00\x00\x00{}", "\xff\xff\xff\xff", "\x00\x00\x00\x00x"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		message, err := readFrame(bytes.NewReader(input))
		if err != nil {
			return
		}
		var again bytes.Buffer
		require.NoError(t, writeFrame(&again, message))
		require.True(t, bytes.HasPrefix(input, again.Bytes()))
	})
}

func FuzzWriteInPartsRoundTrip(f *testing.F) {
	for _, seed := range []string{"a", `"\`, "\x01", "é😀", "\u2028<"} {
		f.Add(seed, uint32(10))
		f.Add(seed, uint32(maxToChrome+3))
	}
	f.Fuzz(func(t *testing.T, pattern string, size uint32) {
		pattern = strings.ToValidUTF8(pattern, "") + "x"
		message := strings.Repeat(pattern, int(size%(3*maxToChrome))/len(pattern)+1)
		var pipe bytes.Buffer
		require.NoError(t, writeInParts(&pipe, []byte(message)))
		var joined strings.Builder
		for next := (part{}); !next.Last; {
			frame, err := readFrame(&pipe)
			require.NoError(t, err)
			require.LessOrEqual(t, len(frame), maxToChrome)
			if next = (part{string(frame), true}); len(message) > maxToChrome {
				require.NoError(t, json.Unmarshal(frame, &next))
			}
			joined.WriteString(next.Text)
		}
		require.True(t, message == joined.String(), "the parts differ from the message") //nolint:testifylint // a diff would be megabytes
		require.Zero(t, pipe.Len())
	})
}
