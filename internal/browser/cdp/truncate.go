package cdp

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"
)

const (
	// longString is how many characters a string keeps. It is no less than the largest sessionStorage value that
	// package logins copies, so that a truncated value is never taken for a whole one.
	longString = 1 << 20
	// shortString replaces it once the output has reached maxEvent. Both are multiples of 4, so that base64 stays valid.
	shortString = 256
	// mapDepth is where objects with any number of members begin, as in message, params, request, headers.
	mapDepth = 4
	// maxDepth is more than Chrome nests.
	maxDepth = 1000

	// truncatedKey is added as the last of a truncated event's parameters. The extension's worker adds it too.
	truncatedKey = `"truncatedFrom":`
)

// base64Keys precede the binary fields whose size a page decides. A marker would make their events undecodable.
var base64Keys = [][]byte{[]byte(`"bytes":`), []byte(`"data":`), []byte(`"payloadData":`)}

// TruncatedFrom returns about how many bytes the event had if it was too large to be kept whole, and otherwise 0.
func (e Event) TruncatedFrom() int {
	rest := bytes.TrimSuffix(e.Params, []byte("}"))
	before := bytes.TrimRight(rest, "0123456789")
	if !bytes.HasSuffix(before, []byte(truncatedKey)) {
		return 0
	}
	size, _ := strconv.Atoi(string(rest[len(before):])) // 0 without digits
	return size
}

// truncator shortens an event's JSON as it streams in, and keeps its structure, so that ids and short fields survive wherever they stand.
// It cuts long strings. Once the output has reached maxEvent, it also drops the remaining elements of lists and maps.
// The JSON decoders cannot do this: they hold each string whole.
type truncator struct {
	out  []byte
	read int
	open []byte // the brackets of the enclosing arrays and objects
	// dropDepth is len(open) of the array or object whose remaining elements are being dropped, or 0.
	dropDepth int

	inString  bool
	isBase64  bool // the string takes no marker
	room      int  // the characters that the string may still have; -1 once it has been cut
	escaped   bool // the last byte began an escape
	hexDigits int  // those that remain of a \u escape
}

// overflowed is for JSON of a shape that Chrome does not send.
func (t *truncator) overflowed() bool { return len(t.out) > 3*maxEvent || len(t.open) > maxDepth }

func (t *truncator) write(part []byte) {
	isInCutString := t.inString && t.room < 0 && !t.escaped && t.hexDigits == 0
	if isInCutString && bytes.IndexByte(part, '"') < 0 && bytes.IndexByte(part, '\\') < 0 {
		t.read += len(part)
		return
	}
	for _, c := range part {
		switch t.read++; {
		case t.overflowed():
			return
		case t.inString:
			t.stringByte(c)
		default:
			t.structureByte(c)
		}
	}
}

func (t *truncator) keep(c byte) {
	if t.dropDepth == 0 {
		t.out = append(t.out, c)
	}
}

func (t *truncator) stringByte(c byte) {
	switch {
	case t.escaped:
		if t.escaped = false; c == 'u' {
			t.hexDigits = 4
		}
	case t.hexDigits > 0:
		t.hexDigits--
	case c == '"':
		if t.inString = false; t.room < 0 && !t.isBase64 && t.dropDepth == 0 {
			t.out = append(t.out, "... <truncated>"...)
		}
		t.keep(c)
		return
	case utf8.RuneStart(c):
		t.escaped, t.room = c == '\\', max(t.room-1, -1)
	}
	if t.room >= 0 {
		t.keep(c)
	}
}

func (t *truncator) structureByte(c byte) {
	depth, isFull := len(t.open), len(t.out) >= maxEvent
	switch c {
	case '"':
		t.isBase64 = slices.ContainsFunc(base64Keys, func(key []byte) bool { return bytes.HasSuffix(t.out, key) })
		if t.inString, t.room = true, longString; isFull {
			t.room = shortString
		}
	case '{', '[':
		t.open = append(t.open, c)
	case ',':
		if isFull && t.dropDepth == 0 && depth > 0 && (t.open[depth-1] == '[' || depth >= mapDepth) {
			t.dropDepth = depth
		}
	case '}', ']':
		if depth == t.dropDepth {
			t.dropDepth = 0
		}
		if isParams := depth == 2 && c == '}'; isParams && t.dropDepth == 0 && !bytes.HasSuffix(t.out, []byte("{")) {
			t.out = fmt.Appendf(t.out, ",%s%d", truncatedKey, t.read)
		}
		t.open = t.open[:max(depth-1, 0)]
	}
	t.keep(c)
}
