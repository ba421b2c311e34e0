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

// idKey is the same for two spellings of one id, such as 1e3 and 1000: the daemon answers in its own.
func idKey(id []byte) string {
	var value any
	if isInteger := len(bytes.Trim(id, "-0123456789")) == 0; isInteger || json.Unmarshal(id, &value) != nil {
		return string(id) // a float would round a large one
	}
	encoded, _ := json.Marshal(value) // it has just been decoded
	return string(encoded)
}

// failure answers a request in the daemon's stead. A tool's failure is a result, so that the model reads it.
func failure(request wire.Head, message string) wire.Message {
	if request.Method != "tools/call" {
		return wire.Failure(request.ID, internalError, message)
	}
	type content struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	return wire.Message{JSONRPC: "2.0", ID: request.ID, Result: struct {
		ResultType string    `json:"resultType"`
		IsError    bool      `json:"isError"`
		Content    []content `json:"content"`
	}{"complete", true, []content{{"text", "Error: " + message}}}}
}
