package session

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync/atomic"
	"time"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"

	"cdmcp-mux/internal/base/process"
	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/wire"
	"cdmcp-mux/upstream"
)

const (
	monitorInterval = time.Second
	// activeCPU is the percentage of a core from which a renderer may be busy.
	activeCPU = 5
)

// processUse is what one renderer has used since the last sample.
type processUse struct {
	memory uint64
	cpu    float64 // in percent of a core
}

// processes are some renderers, by process id.
type processes map[int]processUse

func (all processes) total() (sum processUse) {
	for _, each := range all {
		sum.memory, sum.cpu = sum.memory+each.memory, sum.cpu+each.cpu
	}
	return sum
}

// pageLoad is what a page costs the browser.
type pageLoad struct {
	processes atomic.Pointer[processes]
	loads     atomic.Int64 // of frames
	// What the limits have done to it.
	isLowered, isClosing atomic.Bool
}

func (p *Page) processes() processes {
	if sampled := p.load.processes.Load(); sampled != nil {
		return *sampled
	}
	return nil
}

// processesOf counts a process once, though pages share it.
func processesOf(pages []*Page) processes {
	all := processes{}
	for _, p := range pages {
		maps.Copy(all, p.processes())
	}
	return all
}

func (s *Session) usage() (memoryBytes uint64, cpuPercent float64) {
	total := processesOf(s.Pages.All()).total()
	return total.memory, math.Round(total.cpu)
}

// State says what keeps the page from running as usual, if anything.
func (p *Page) State() wire.PageState {
	switch {
	case p.Tab.HasCrashed():
		return wire.Crashed
	case p.Tab.IsBusy():
		return wire.Busy
	case p.idle.is.Load():
		return wire.Idle
	}
	return ""
}

// monitor samples what the sessions of one browser use, idles their pages and applies the limits. One goroutine uses it.
type monitor struct {
	host  *Host
	state *browserState

	sampled time.Time
	cpuTime map[int]float64 // in seconds, by process id
	// isOurs means that Chrome's process ids are this system's, and that we have launched it.
	isOurs bool
	stall  stall
	greedy map[*Session]int // for how many samples in a row each has taken most of the CPU
}

// run returns when the browser has ended.
func (m *monitor) run() {
	b := m.state.browser
	life, stop := b.Root().Bound(context.Background())
	defer stop()
	ticker := time.NewTicker(monitorInterval)
	defer ticker.Stop()
	for range wait.Each(life, ticker.C) {
		sessions := slices.DeleteFunc(m.host.Sessions(), func(s *Session) bool { return s.Contexts.state.Load() != m.state })
		if len(sessions) == 0 {
			continue
		}
		ctx, cancel := context.WithTimeout(life, monitorInterval)
		if b.Can(upstream.FullProtocol) {
			switch hasSample := m.sample(ctx, sessions); {
			case m.isOurs && hasSample:
				m.stall = stall{}
				m.limitProcesses(sessions)
			case m.isOurs:
				m.relieveBrowser(sessions)
			}
		}
		for _, s := range sessions {
			s.limitFrames()
			s.idlePages(ctx, b)
		}
		cancel()
	}
}

// sample gives each page its processes. It reports false if the browser has not answered.
func (m *monitor) sample(ctx context.Context, sessions []*Session) bool {
	renderers, err := m.readRenderers(ctx)
	if err != nil || len(renderers) == 0 {
		return err == nil
	}
	isAlive := func(pid int) bool { _, found := renderers[pid]; return found }
	isActive := func(pid int) bool { return renderers[pid].cpu >= activeCPU || !isAlive(pid) }
	unclaimed, silent := maps.Clone(renderers), []tab.SilentRenderer{}
	for _, s := range sessions {
		for _, p := range s.Pages.All() {
			pids, unknown := p.Tab.Processes(isAlive)
			own := processes{}
			for _, pid := range pids {
				own[pid] = renderers[pid]
				delete(unclaimed, pid)
			}
			p.load.processes.Store(&own)
			silent = append(silent, unknown...)
			p.Tab.Probe(isActive)
		}
	}
	// A page that spins from its first script cannot tell its process. It is the active one that no other page has.
	maps.DeleteFunc(unclaimed, func(pid int, _ processUse) bool { return !isActive(pid) })
	if len(unclaimed) == len(silent) {
		slices.SortFunc(silent, func(a, b tab.SilentRenderer) int { return a.Since.Compare(b.Since) })
		for i, pid := range slices.Sorted(maps.Keys(unclaimed)) {
			silent[i].Assume(pid)
		}
	}
	return true
}

func (m *monitor) readRenderers(ctx context.Context) (processes, error) {
	b := m.state.browser
	listed, err := cdp.Call(ctx, b.Root(), systeminfo.GetProcessInfo, cdptypes.Empty{})
	if err != nil {
		return nil, err
	}
	renderers, cpuTime, elapsed := processes{}, map[int]float64{}, time.Since(m.sampled).Seconds()
	for _, info := range listed.ProcessInfo {
		switch pid := int(info.ID); info.Type {
		case "browser":
			m.isOurs = pid == b.PID()
		case "renderer":
			cpuTime[pid] = info.CPUTime
			renderers[pid] = processUse{cpu: 100 * max(info.CPUTime-m.cpuTime[pid], 0) / elapsed}
		}
	}
	if m.sampled, m.cpuTime = time.Now(), cpuTime; b.Can(upstream.LocalFiles) {
		for pid, bytes := range process.Memory(slices.Collect(maps.Keys(renderers))) {
			renderers[pid] = processUse{bytes, renderers[pid].cpu}
		}
	}
	return renderers, nil
}
