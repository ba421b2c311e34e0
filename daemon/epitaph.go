package daemon

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/policy/files"
)

const (
	endedOnRequest = "cdmcp-mux end was run"
	// endedWithDaemon is written as a session starts, since nobody could write it afterwards.
	endedWithDaemon = "its daemon died"

	endRecordMaxAge = 30 * 24 * time.Hour
)

// endRecord tells a shell session's next command that it has ended, since the daemon may be gone by then.
type endRecord struct {
	Version int    `json:"version"`
	Why     string `json:"why"`
	// Flags are the names of its settings, which may be restrictions that the next one must not lose unnoticed.
	Flags []string `json:"flags,omitempty"`
	// Restarts counts the daemons that had died under this name, one after another, before the session began.
	Restarts int `json:"restarts,omitempty"`
}

func endRecordFolder() string { return filepath.Join(paths.State(), "ended") }

func endRecordPath(name string) string { return filepath.Join(endRecordFolder(), name+".json") }

func flagNames(settings []string) (names []string) {
	for _, setting := range settings {
		if name, _, _ := strings.Cut(setting, "="); name != "sessionTimeout" {
			names = append(names, name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (e endRecord) write(name string) {
	e.Version = 1
	encoded, _ := json.Marshal(e)                // strings and numbers
	_ = files.Save(endRecordPath(name), encoded) // a full disk must not stop the session
}

// nextRestarts keeps the ids of a session that was cut off from hitting the next one's pages. An orderly end starts them anew.
func (e endRecord) nextRestarts() int {
	if e.Why != endedWithDaemon {
		return 0
	}
	return e.Restarts + 1
}

// EndDeadShell ends a shell session whose daemon has died, so that the next one's ids start anew.
func EndDeadShell(name string) {
	if last := readEndRecord(name); last.Why == endedWithDaemon {
		endRecord{Why: endedOnRequest, Flags: last.Flags}.write(name)
	}
}

func readEndRecord(name string) (e endRecord) {
	if saved, err := os.ReadFile(endRecordPath(name)); err == nil {
		_ = json.Unmarshal(saved, &e) // a damaged one says nothing
	}
	return e
}

func (e endRecord) flagsMissingFrom(settings []string) []string {
	return slices.DeleteFunc(e.Flags, func(name string) bool { return slices.Contains(flagNames(settings), name) })
}

// pruneEndRecords removes the old ones, except those of sessions that may be alive in a daemon on another socket.
func pruneEndRecords() {
	entries, _ := os.ReadDir(endRecordFolder()) // there is none before the first shell session
	for _, entry := range entries {
		name, isJSON := strings.CutSuffix(entry.Name(), ".json")
		if info, err := entry.Info(); !isJSON || err != nil || time.Since(info.ModTime()) < endRecordMaxAge {
			continue
		}
		if why := readEndRecord(name).Why; why != "" && why != endedWithDaemon {
			_ = os.Remove(endRecordPath(name)) // the next daemon tries again
		}
	}
}
