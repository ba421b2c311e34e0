package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"cdmcp-mux/internal/testkit/agent"
)

// fleet is the agents of one contender in one scenario, with all their processes.
type fleet struct {
	ctx     context.Context
	sandbox *agent.Sandbox
	peer    string // "" for cdmcp-mux
	site    string
	members []*member
}

func newFleet(ctx context.Context, binary, peer, site string) *fleet {
	return &fleet{ctx: ctx, sandbox: must(agent.NewSandbox(binary)), peer: peer, site: site}
}

// join starts one more agent as its users would, and lists its tools. The flags are for cdmcp-mux.
func (f *fleet) join(flags ...string) *member {
	server := f.sandbox.Command(f.ctx, flags...)
	if f.peer != "" {
		server.Path = must(filepath.Abs(f.peer))
		server.Args = []string{server.Path, "--headless", "--isolated", "--no-usage-statistics", "--no-performance-crux", "--executablePath=" + f.sandbox.Browser}
		server.Env = append(server.Env, "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1")
		if os.Geteuid() == 0 {
			server.Args = append(server.Args, "--chromeArg=--no-sandbox")
		}
	}
	m := &member{Agent: must(agent.Start(f.ctx, server, "bench", client.WithProtocolVersion(mcp.LATEST_LEGACY_PROTOCOL_VERSION))), fleet: f}
	must(m.ListTools(f.ctx, mcp.ListToolsRequest{}))
	f.members = append(f.members, m)
	return m
}

func (f *fleet) disband() {
	for _, m := range f.members {
		_ = m.Leave() // how it exits is no figure
	}
	must(0, f.sandbox.Close())
}

var (
	pssPattern    = regexp.MustCompile(`(?m)^Pss:\s+(\d+)`)
	parentPattern = regexp.MustCompile(`(?m)^PPid:\s+(\d+)`)
)

func readProc(pid, name string) string {
	content, _ := os.ReadFile(filepath.Join("/proc", pid, name)) // one that has gone counts for nothing
	return string(content)
}

// processes lists those with the sandbox's home, and their descendants.
func (f *fleet) processes() (pids []string) {
	var belongs func(pid string) bool
	belongs = func(pid string) bool {
		parent := parentPattern.FindStringSubmatch(readProc(pid, "status"))
		return strings.Contains(readProc(pid, "environ"), "HOME="+f.sandbox.Home+"\x00") || parent != nil && belongs(parent[1])
	}
	for _, path := range must(filepath.Glob("/proc/[0-9]*")) {
		if pid := filepath.Base(path); belongs(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// megabytes sums the processes' proportional set sizes.
func (f *fleet) megabytes() (total float64) {
	for _, pid := range f.processes() {
		if pss := pssPattern.FindStringSubmatch(readProc(pid, "smaps_rollup")); pss != nil {
			total += must(strconv.ParseFloat(pss[1], 64)) / 1024
		}
	}
	return total
}

// cpuSeconds sums the time that the processes' threads have run.
func (f *fleet) cpuSeconds() (total float64) {
	for _, pid := range f.processes() {
		for _, thread := range must(filepath.Glob("/proc/" + pid + "/task/*")) {
			var nanoseconds float64
			_, _ = fmt.Sscan(readProc(pid, "task/"+filepath.Base(thread)+"/schedstat"), &nanoseconds) // it may have ended
			total += nanoseconds / 1e9
		}
	}
	return total
}

// member is one agent on its page.
type member struct {
	*agent.Agent
	fleet *fleet
	page  int

	calls, bytesRead int
}

func (m *member) open(path string) *member {
	m.page = agent.SelectedPage(m.call("new_page", agent.Args{"url": m.fleet.site + path}))
	return m
}

func (m *member) do(tool string, args agent.Args) string {
	args["pageId"] = m.page
	return m.call(tool, args)
}

func (m *member) call(tool string, args agent.Args) string {
	text := must(m.Do(m.fleet.ctx, tool, args))
	m.calls, m.bytesRead = m.calls+1, m.bytesRead+len(text)
	return text
}

func (m *member) visit(path string) {
	m.do("navigate_page", agent.Args{"url": m.fleet.site + path, "timeout": 120_000})
}

// snapshot reads a snapshot to its end.
func (m *member) snapshot() string {
	var whole strings.Builder
	for args := (agent.Args{}); ; {
		part := m.do("take_snapshot", args)
		whole.WriteString(part)
		if args["pageIdx"] = agent.NextPart(part); args["pageIdx"] == 0 {
			return whole.String()
		}
	}
}

func expect(text, part string) {
	if !strings.Contains(text, part) {
		panic(fmt.Sprintf("%q is missing from: %.300s", part, text))
	}
}
