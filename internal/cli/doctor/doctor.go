// Package doctor checks what cdmcp-mux needs of a machine, by trying it where it can.
package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdmcp-mux/internal/analysis"
	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/browser/chrome"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/wire"
)

// State is how a check has ended.
type State string

// The states. A note limits what can be done; a failure stops the main job.
const (
	OK     State = "ok"
	Note   State = "note"
	Failed State = "FAIL"
)

// Finding is one check's result.
type Finding struct {
	Check  string `json:"check"`
	State  State  `json:"state"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// Patient is a machine, as one client sees it.
type Patient struct {
	Options     config.Options
	Environment wire.Environment
	// Profile is the folder in which its browser would be launched.
	Profile string
	// Daemon is nil if none runs, or with DialError if it cannot be asked.
	Daemon    *wire.Status
	DialError error
	// Root is where the system's files are.
	Root string
}

// Examine runs every check. It starts a browser on a profile of its own, and no daemon.
func (p Patient) Examine(ctx context.Context) []Finding {
	browser, sandbox := p.tryBrowser(ctx)
	return []Finding{browser, p.display(), sandbox, p.socket(), p.profile(), p.node(ctx)}
}

func (p Patient) read(path string) string {
	content, _ := os.ReadFile(filepath.Join(p.Root, path)) // one that is missing says nothing
	return strings.TrimSpace(string(content))
}

func (p Patient) has(path string) bool {
	_, err := os.Stat(filepath.Join(p.Root, path))
	return err == nil
}

func (p Patient) inWSL() bool {
	return strings.Contains(strings.ToLower(p.read("proc/sys/kernel/osrelease")), "microsoft") && !p.inContainer()
}

func (p Patient) inContainer() bool {
	return p.has(".dockerenv") || p.has("run/.containerenv") || p.has("run/secrets/kubernetes.io")
}

func (p Patient) socket() Finding {
	socket := paths.SocketAt(p.Options.Socket)
	fault := p.DialError
	if fault == nil {
		fault = socket.Prepare()
	}
	switch {
	case fault != nil:
		return Finding{"socket", Failed, fault.Error(), "Or put it elsewhere with CDMCP_MUX_SOCKET"}
	case p.Daemon == nil:
		return Finding{"socket", OK, socket.Path + "; the first client will start the daemon", ""}
	case p.Daemon.Version != wire.ProductVersion():
		return Finding{"socket", Note, fmt.Sprintf("the daemon is version %s, and this binary %s", p.Daemon.Version, wire.ProductVersion()), "Run cdmcp-mux restart, which closes all agents' tabs"}
	}
	return Finding{"socket", OK, fmt.Sprintf("%s; process %d answers", socket.Path, p.Daemon.PID), ""}
}

func (p Patient) profile() Finding {
	err := os.MkdirAll(p.Profile, 0o700)
	if err == nil {
		var probe string
		if probe, err = os.MkdirTemp(p.Profile, ".doctor"); err == nil {
			err = os.Remove(probe)
		}
	}
	ours := p.Daemon != nil && slices.ContainsFunc(p.Daemon.Browsers, func(b wire.BrowserStatus) bool { return b.Profile == p.Profile })
	switch lock, locked := chrome.ReadLock(p.Profile); {
	case err != nil:
		return Finding{"profile", Failed, err.Error(), "Make that folder writable, or choose another with --userDataDir"}
	case locked && lock.IsLive() && !ours:
		return Finding{"profile", Failed, fmt.Sprintf("process %d has %s open", lock.PID, p.Profile), "Close that browser, or choose another profile with --profile NAME"}
	case locked && !lock.IsHere() && p.Options.Launch.UserDataDir != "":
		return Finding{"profile", Failed, fmt.Sprintf("%s is locked by the machine %s", p.Profile, lock.Host), "If no browser has it open there, remove its SingletonLock"}
	}
	return Finding{"profile", OK, p.Profile, ""}
}

func (p Patient) node(ctx context.Context) Finding {
	version, err := analysis.NodeVersion(ctx, p.Environment.Path)
	if err != nil {
		return Finding{"node", Note, err.Error(), "For Lighthouse, traces and heap queries, install Node.js 20.19 or later, with npm. All else works without"}
	}
	return Finding{"node", OK, version, ""}
}
