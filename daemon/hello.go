package daemon

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"golang.org/x/mod/semver"

	"cdmcp-mux/internal/wire"
)

// parsedHello is as much of a hello as this version can read.
type parsedHello struct {
	wire.Hello
	// understood is false if the hello has an unknown field, request or wire version. An unknown field may be a restriction, so it cannot be ignored.
	understood bool
}

// parseHello fails only for a line that no version would send.
func parseHello(line []byte) (h parsedHello, _ error) {
	strict := json.NewDecoder(bytes.NewReader(line))
	strict.DisallowUnknownFields()
	if strict.Decode(&h.Hello) == nil {
		h.understood = h.Wire == wire.Version && (services[h.Request] != nil || h.Request == wire.Bridge)
		return h, nil
	}
	var stable struct {
		Version string       `json:"version"`
		Request wire.Request `json:"request"`
	}
	err := json.Unmarshal(line, &stable)
	return parsedHello{Hello: wire.Hello{Version: stable.Version, Request: stable.Request}}, err
}

// compareVersion is positive if the client is a later version than this daemon, and negative if an earlier one.
func compareVersion(hello wire.Hello) int {
	canonical := func(version string) string { return "v" + strings.TrimPrefix(version, "v") }
	return semver.Compare(canonical(hello.Version), canonical(wire.ProductVersion()))
}

// errOtherVersion is the error for a hello that was not understood. It says which side to upgrade.
func errOtherVersion(hello wire.Hello) error {
	if hello.Version != "" && compareVersion(hello) < 0 {
		return fmt.Errorf("the running daemon is version %s, which no longer serves version %s. Restart this client with the newer binary", wire.ProductVersion(), hello.Version)
	}
	return fmt.Errorf("the running daemon is version %s, which cannot serve this client. Run cdmcp-mux restart, which closes all agents' tabs", wire.ProductVersion())
}
