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
	// endedWithDaemon is written when a session starts, because a crashed daemon cannot write it. A clean end overwrites it.
	endedWithDaemon = "its daemon died"

	endRecordMaxAge = 30 * 24 * time.Hour
)

// endRecord is a file that says why a shell session ended. The next command reads it, possibly in another daemon.
type endRecord struct {
	Version int    `json:"version"`
	Why     string `json:"why"`
	// Flags names the flags that the session was started with. Some are restrictions, which the next session must not drop silently.
	Flags []string `json:"flags,omitempty"`
	// Restarts counts the consecutive daemon crashes under this session name before the session began.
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
	encoded, _ := json.Marshal(e)                // cannot fail
	_ = files.Save(endRecordPath(name), encoded) // a full disk must not stop the session
}

// nextRestarts offsets the next session's ids after a crash, so that stale ids match nothing. A clean end resets the offset.
func (e endRecord) nextRestarts() int {
	if e.Why != endedWithDaemon {
		return 0
	}
	return e.Restarts + 1
}

// EndDeadShell marks a shell session whose daemon has died as ended, so that the next session's ids start from 1.
func EndDeadShell(name string) {
	if last := readEndRecord(name); last.Why == endedWithDaemon {
		endRecord{Why: endedOnRequest, Flags: last.Flags}.write(name)
	}
}

func readEndRecord(name string) (e endRecord) {
	if saved, err := os.ReadFile(endRecordPath(name)); err == nil {
		_ = json.Unmarshal(saved, &e) // a corrupt record counts as none
	}
	return e
}

func (e endRecord) flagsMissingFrom(settings []string) []string {
	return slices.DeleteFunc(e.Flags, func(name string) bool { return slices.Contains(flagNames(settings), name) })
}

// pruneEndRecords removes old records, except those of sessions that may be alive in a daemon on another socket.
func pruneEndRecords() {
	entries, _ := os.ReadDir(endRecordFolder()) // the folder is missing before the first shell session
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
