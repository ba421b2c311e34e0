package daemon

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"golang.org/x/mod/semver"

	"cdmcp-mux/internal/wire"
)

// greeting is a hello, as far as this version can read it.
type greeting struct {
	wire.Hello
	// understood is false if anything in it is new to us. That may be a restriction, which must not be passed over.
	understood bool
}

// readGreeting fails only for a line that no version would send.
func readGreeting(line []byte) (g greeting, _ error) {
	strict := json.NewDecoder(bytes.NewReader(line))
	strict.DisallowUnknownFields()
	if strict.Decode(&g.Hello) == nil {
		g.understood = g.Wire == wire.Version && (services[g.Request] != nil || g.Request == wire.Bridge)
		return g, nil
	}
	var lasting struct {
		Version string       `json:"version"`
		Request wire.Request `json:"request"`
	}
	err := json.Unmarshal(line, &lasting)
	return greeting{Hello: wire.Hello{Version: lasting.Version, Request: lasting.Request}}, err
}

// compareVersion is positive if the client is a later version than this daemon, and negative if an earlier one.
func compareVersion(hello wire.Hello) int {
	canonical := func(version string) string { return "v" + strings.TrimPrefix(version, "v") }
	return semver.Compare(canonical(hello.Version), canonical(wire.ProductVersion()))
}

// errOtherVersion tells a client that was not understood which side to renew.
func errOtherVersion(hello wire.Hello) error {
	if hello.Version != "" && compareVersion(hello) < 0 {
		return fmt.Errorf("the running daemon is version %s, which no longer serves version %s. Restart this client with the newer binary", wire.ProductVersion(), hello.Version)
	}
	return fmt.Errorf("the running daemon is version %s, which cannot serve this client. Run cdmcp-mux restart, which closes all agents' tabs", wire.ProductVersion())
}
