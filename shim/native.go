package shim

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"unicode/utf8"

	"cdmcp-mux/internal/wire"
)

// Chrome's native messages are JSON with a four-byte length prefix.
const (
	maxFromChrome = 64 << 20
	maxToChrome   = 1 << 20 // Chrome closes the port on a larger message
	// partSize keeps a part within maxToChrome even if every byte needs a six-byte JSON escape.
	partSize = maxToChrome/6 - 16
)

// part is a chunk of a large message. The extension's worker reassembles the chunks.
type part struct {
	Text string `json:"part"`
	Last bool   `json:"last"`
}

func readFrame(r io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(r, binary.NativeEndian, &size); err != nil {
		return nil, err
	}
	if size > maxFromChrome {
		return nil, fmt.Errorf("a message of %d bytes is not from Chrome", size)
	}
	var message bytes.Buffer // grows with the data received, so a false length allocates nothing
	_, err := io.CopyN(&message, r, int64(size))
	return message.Bytes(), err
}

func writeFrame(w io.Writer, message []byte) error {
	_, err := w.Write(append(binary.NativeEndian.AppendUint32(nil, uint32(len(message))), message...))
	return err
}

// writeInParts sends a message of any size.
func writeInParts(w io.Writer, message []byte) error {
	if len(message) <= maxToChrome {
		return writeFrame(w, message)
	}
	for len(message) > 0 {
		cut := min(partSize, len(message))
		for cut < len(message) && cut > partSize-utf8.UTFMax && !utf8.RuneStart(message[cut]) {
			cut--
		}
		var encoded bytes.Buffer
		_ = wire.Write(&encoded, part{string(message[:cut]), cut == len(message)}) // writing to a buffer cannot fail
		if err := writeFrame(w, encoded.Bytes()); err != nil {
			return err
		}
		message = message[cut:]
	}
	return nil
}
