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

// idKey normalises a JSON-RPC id, because the daemon may reformat it in the response (1e3 becomes 1000).
func idKey(id []byte) string {
	var value any
	if isInteger := len(bytes.Trim(id, "-0123456789")) == 0; isInteger || json.Unmarshal(id, &value) != nil {
		return string(id) // decoding to a float would round a large integer
	}
	encoded, _ := json.Marshal(value) // cannot fail: just decoded
	return string(encoded)
}

// failure builds the shim's own error response. For a tool call it is an error result, not a JSON-RPC error, so that the model sees it.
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
