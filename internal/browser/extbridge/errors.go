package extbridge

import (
	"fmt"
	"strings"
)

// UnsupportedError returns the error for an operation that Chrome does not allow extensions.
func UnsupportedError(what string) error {
	return fmt.Errorf("%s cannot work with --extension, as Chrome lets no extension do that. It works with --autoConnect, and in a browser that cdmcp-mux launches", what)
}

// explain rewords the two errors with which Chrome rejects a command from an extension.
func explain(message string) string {
	if message == "Not allowed" || strings.HasSuffix(message, "wasn't found") {
		return UnsupportedError("this").Error()
	}
	return message
}
