package daemon

import (
	"crypto/rand"
	"os"
	"strings"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/wire"
)

// The kinds of checkpoint keys. A shell command finds its session again by name, and a shim by the key that it was given.
const restoredPrefix, shellPrefix, clientPrefix = "restore-", "shell-", "client-"

func checkpointKey(hello wire.Hello) string {
	switch {
	case hello.Request == wire.Control:
		return ""
	case hello.Options.Restore:
		return restoredPrefix + hello.Options.Name
	case hello.Request == wire.ServeShell:
		return shellPrefix + hello.Options.Name
	case strings.HasPrefix(hello.CheckpointKey, clientPrefix):
		return hello.CheckpointKey
	}
	return clientPrefix + strings.ToLower(rand.Text())
}

func checkpointKeysOf(name string) []string {
	return []string{restoredPrefix + name, shellPrefix + name}
}

// DiscardCheckpoints deletes what was kept of a named session, while no daemon runs. It reports whether there was anything.
func DiscardCheckpoints(name string) (existed bool) {
	for _, key := range checkpointKeysOf(name) {
		existed = os.Remove(paths.Checkpoint(key)) == nil || existed
	}
	return existed
}

// NotRunning answers the end of a session that was not running.
func NotRunning(name string, hadCheckpoint bool) string {
	if hadCheckpoint {
		return "Session " + name + " is not running, and what was kept of it is discarded."
	}
	return "Session " + name + " is not running."
}
