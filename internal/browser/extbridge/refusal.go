package extbridge

import (
	"fmt"
	"strings"
)

// BeyondExtension is the error for what Chrome lets no extension do.
func BeyondExtension(what string) error {
	return fmt.Errorf("%s cannot work with --extension, as Chrome lets no extension do that. It works with --autoConnect, and in a browser that cdmcp-mux launches", what)
}

// explain rewords the two ways in which Chrome refuses an extension a command.
func explain(message string) string {
	if message == "Not allowed" || strings.HasSuffix(message, "wasn't found") {
		return BeyondExtension("this").Error()
	}
	return message
}
