package wire

import "encoding/json"

// Message is a JSON-RPC message that the shim or the daemon's loop writes without the MCP library.
type Message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  any             `json:"params,omitempty"`
	Result  any             `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// Error is a JSON-RPC error.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// Failure builds an error response. Pass a nil id if the request's id is unknown.
func Failure(id json.RawMessage, code int, message string) Message {
	if id == nil {
		id = json.RawMessage("null")
	}
	return Message{JSONRPC: "2.0", ID: id, Error: &Error{code, message}}
}

// CancelledID returns the id, as JSON, of the request that a notifications/cancelled names, or "".
func CancelledID(line []byte) string {
	var notification struct {
		Params struct {
			RequestID json.RawMessage `json:"requestId"`
		} `json:"params"`
	}
	_ = json.Unmarshal(line, &notification) // a malformed notification cancels nothing
	return string(notification.Params.RequestID)
}
