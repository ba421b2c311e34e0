package wire

import (
	"bytes"
	"encoding/json"
	"regexp"
	"sync"
)

// Head is a JSON-RPC message's id and method. A response has no method, a notification no id.
type Head struct {
	ID     json.RawMessage
	Method string
}

// IsRequest reports whether the sender waits for an answer.
func (h Head) IsRequest() bool { return h.ID != nil && h.Method != "" }

// ErrorResponse builds the error response to an unreadable message. It carries the id only for a request, so that the sender stops waiting.
func (h Head) ErrorResponse(code int, message string) Message {
	if !h.IsRequest() {
		h.ID = nil
	}
	return Failure(h.ID, code, message)
}

// Peek extracts the head, parsing as little as possible because a result may be megabytes. It tolerates a message whose middle is malformed.
func Peek(line []byte) (h Head) {
	decoder := json.NewDecoder(bytes.NewReader(line))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return h
	}
	for decoder.More() && !h.IsRequest() {
		key, err := decoder.Token()
		if err != nil || h.ID != nil && key == "result" {
			break
		}
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			if h.ID == nil {
				h.ID = trailingID(line)
			}
			break
		}
		switch key {
		case "id":
			h.ID = value
		case "method":
			_ = json.Unmarshal(value, &h.Method) // a non-string method stays empty
		}
	}
	return h
}

var lastMember = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`,\s*"id"\s*:\s*(-?\d+|"[^"\\]*")\s*}\s*$`) })

// trailingID finds an id that is the message's last member, where the TypeScript SDK puts it.
func trailingID(line []byte) json.RawMessage {
	if match := lastMember().FindSubmatch(line[max(0, len(line)-keptEnds):]); match != nil && json.Valid(match[1]) {
		return match[1]
	}
	return nil
}
