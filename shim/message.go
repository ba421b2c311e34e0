package shim

import (
	"bytes"
	"encoding/json"

	"cdmcp-mux/internal/wire"
)

// JSON-RPC's error codes.
const (
	invalidRequest = -32600
	internalError  = -32603
)

// head is a message's id and method. A response has no method, a notification no id.
type head struct {
	id     json.RawMessage
	method string
}

func (h head) isRequest() bool { return h.id != nil && h.method != "" }

// peek reads no further than it must, since a result may be megabytes. Judging the rest is the daemon's job.
func peek(line []byte) (h head) {
	decoder := json.NewDecoder(bytes.NewReader(line))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return h
	}
	for decoder.More() && !h.isRequest() {
		key, err := decoder.Token()
		if err != nil || h.id != nil && key == "result" {
			break
		}
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			break
		}
		switch key {
		case "id":
			h.id = value
		case "method":
			_ = json.Unmarshal(value, &h.method) // one that is no string stays empty
		}
	}
	return h
}

// failure answers a request in the daemon's stead. A tool's failure is a result, so that the model reads it.
func failure(id json.RawMessage, method, message string) wire.Message {
	if method != "tools/call" {
		return wire.Failure(id, internalError, message)
	}
	type content struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	return wire.Message{JSONRPC: "2.0", ID: id, Result: struct {
		ResultType string    `json:"resultType"`
		IsError    bool      `json:"isError"`
		Content    []content `json:"content"`
	}{"complete", true, []content{{"text", "Error: " + message}}}}
}
