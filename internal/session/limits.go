package session

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/base/process"
	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/secrets"
)

const (
	// A session is working if it has needed its pages within workingWindow.
	workingWindow = 10 * time.Second
	// While the browser does not answer, a renderer is suspected if it has run for suspectTime since the last sample, and suspectShare of the time of all.
	suspectTime, suspectShare = 150 * time.Millisecond, 0.8
	// A session starves the others once it has had greedyShare of all cores, and more than one, in greedySamples samples.
	greedyShare, greedySamples = 0.6, 3
	// loadsPerCheck spaces the checks of a page that adds frames faster than they are sampled.
	loadsPerCheck = 16
)

// countFrameLoad runs on the CDP reader, under the tab's mutex.
func (s *Session) countFrameLoad(p *Page, event cdp.Event) {
	if event.Method == page.FrameStartedNavigating.Method && p.load.loads.Add(1)%loadsPerCheck == 0 {
		safe.Go(s.limitFrames)
	}
}

// limitedPages leaves out the user's tabs, and returns none while the user has control.
func (s *Session) limitedPages() []*Page {
	return slices.DeleteFunc(s.Pages.All(), func(p *Page) bool {
		return p.Borrowed.Load() || p.load.isClosing.Load() || s.ForUser || s.Oversight.Ejected()
	})
}

// closePage tells only the page's owner why.
func (s *Session) closePage(p *Page, why string) {
	if p.load.isClosing.Swap(true) {
		return
	}
	s.Note(fmt.Sprintf("page %d (%s) was closed, because %s.", p.ID, secrets.ShortURL(p.Tab.URL()), why))
	s.Log.Warn("page closed", "page", p.ID, "reason", why)
	cdp.Post(p.Tab.Session().Root(), target.CloseTarget, target.CloseTargetParams{TargetID: p.Tab.Target})
}

// limitFrames counts processes by the sites that frames are loading, and so acts before Chrome has started them.
func (s *Session) limitFrames() {
	maxFrames, maxProcesses := cmp.Or(s.Options.MaxFrames, config.DefaultMaxFrames), cmp.Or(s.Options.MaxProcesses, config.DefaultMaxProcesses)
	var worst *Page
	total, most := 0, 0
	for _, p := range s.limitedPages() {
		frames, sites := p.Tab.CountFrames()
		if frames > maxFrames {
			s.closePage(p, fmt.Sprintf("it had more than %d frames. The user can raise --maxFrames", maxFrames))
			continue
		}
		if total += sites; sites >= most {
			worst, most = p, sites
		}
	}
	if total > maxProcesses {
		s.closePage(worst, fmt.Sprintf("this session's pages needed more than %d processes, and it needed the most. The user can raise --maxProcesses", maxProcesses))
	}
}

func worstOf(pages []*Page, cost func(*Page) float64) *Page {
	return slices.MaxFunc(pages, func(a, b *Page) int { return cmp.Compare(cost(a), cost(b)) })
}

func hasWorkingNeighbour(s *Session, all []*Session) bool {
	return slices.ContainsFunc(all, func(other *Session) bool { return other != s && other.unusedFor() < workingWindow })
}

// limitProcesses applies the limit on memory, and keeps one session from taking all cores.
func (m *monitor) limitProcesses(sessions []*Session) {
	greedy := map[*Session]int{}
	for _, s := range sessions {
		pages := s.limitedPages()
		total, limit := processesOf(pages).total(), cmp.Or(s.Options.MaxMemoryMB, config.DefaultMaxMemoryMB)
		if total.memory > uint64(limit)<<20 {
			largest := worstOf(pages, func(p *Page) float64 { return float64(p.processes().total().memory) })
			s.closePage(largest, fmt.Sprintf("this session's pages used %d MB, more than %d, and it used the most. The user can raise --maxMemory", total.memory>>20, limit))
		}
		if total.cpu > 100*max(greedyShare*float64(runtime.NumCPU()), 1.1) && hasWorkingNeighbour(s, sessions) {
			if greedy[s] = m.greedy[s] + 1; greedy[s]%greedySamples == 0 {
				s.lowerPriority(worstOf(pages, func(p *Page) float64 { return p.processes().total().cpu }), pages)
			}
		}
	}
	m.greedy = greedy
}

// lowerPriority is enough against a session that takes all cores, and leaves it those that nobody wants.
func (s *Session) lowerPriority(worst *Page, pages []*Page) {
	for pid, use := range processesOf(pages) {
		if use.cpu >= activeCPU {
			_ = process.LowerPriority(pid) // it may have ended
		}
	}
	if !worst.load.isLowered.Swap(true) {
		s.Note(fmt.Sprintf("page %d takes most of the machine's CPU, so other sessions' pages now run before it. Close it if it is not needed.", worst.ID))
	}
}

// stall is a time in which the browser does not answer.
type stall struct {
	cpuTime map[int]time.Duration // of the renderers, at the last sample
	suspect int                   // it is ended if the next sample suspects it too
}

// relieveBrowser ends the renderer that floods the browser with work, such as a new title in each turn of a loop.
// A command would wait behind that work, so it is found and ended through the system.
func (m *monitor) relieveBrowser(sessions []*Session) {
	now := map[int]time.Duration{}
	for _, s := range sessions {
		for _, p := range s.Pages.All() {
			pids, _ := p.Tab.Processes(func(pid int) bool { return pid != 0 })
			for _, pid := range pids {
				now[pid] = process.CPUTime(pid)
			}
		}
	}
	var total, most time.Duration
	var worst int
	for pid, before := range m.stall.cpuTime {
		used := max(now[pid]-before, 0)
		if total += used; used > most {
			worst, most = pid, used
		}
	}
	if most < suspectTime || most.Seconds() < suspectShare*total.Seconds() {
		worst = 0
	}
	isConfirmed := worst != 0 && worst == m.stall.suspect
	if m.stall = (stall{now, worst}); !isConfirmed {
		return
	}
	for _, s := range sessions {
		for _, p := range s.limitedPages() {
			pids, _ := p.Tab.Processes(func(pid int) bool { return pid == worst })
			if len(pids) > 0 && hasWorkingNeighbour(s, sessions) && process.Kill(worst) == nil {
				s.Note(fmt.Sprintf("page %d (%s) was stopped, because it kept the browser from serving other sessions.", p.ID, secrets.ShortURL(p.Tab.URL())))
				s.Log.Warn("page stopped", "page", p.ID)
				m.stall = stall{}
				return
			}
		}
	}
}
