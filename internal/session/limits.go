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
	// The browser is stalled after it has taken slowAnswer to answer in each of stalledSamples samples.
	slowAnswer, stalledSamples = 500 * time.Millisecond, 3
	// A page is blamed for that if it has caused at least floodEvents events meanwhile, and floodShare of all.
	floodEvents, floodShare = 300, 0.8
	// A session starves the others once it has had greedyShare of all cores, and more than one, in greedySamples samples.
	greedyShare, greedySamples = 0.6, 3
	// loadsPerCheck spaces the checks of a page that adds frames faster than they are sampled.
	loadsPerCheck = 16
)

// fairness counts the consecutive samples in which a session has taken too much.
type fairness struct {
	slow   int
	greedy map[*Session]int
}

// countEvent runs on the CDP reader, under the tab's mutex.
func (s *Session) countEvent(p *Page, event cdp.Event) {
	p.load.events.Add(1)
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

// relieveBrowser finds the page that keeps the browser's own thread from serving the others. It is stopped, and the second time closed.
func (m *monitor) relieveBrowser(sessions []*Session, answeredIn time.Duration) {
	if m.slow++; answeredIn >= slowAnswer && m.slow < stalledSamples {
		return
	}
	var total, most int64
	var owner *Session
	var worst *Page
	for _, s := range sessions {
		limited := s.limitedPages()
		for _, p := range s.Pages.All() {
			events := p.load.events.Swap(0)
			if total += events; events > most && slices.Contains(limited, p) {
				owner, worst, most = s, p, events
			}
		}
	}
	if m.slow = 0; answeredIn < slowAnswer || most < floodEvents || float64(most) < floodShare*float64(total) || !hasWorkingNeighbour(owner, sessions) {
		return
	}
	const why = "it kept the browser from serving other sessions"
	if worst.load.isStopped.Swap(true) {
		owner.closePage(worst, why)
		return
	}
	worst.Tab.Stop()
	owner.Note(fmt.Sprintf("the loading and the running scripts of page %d were stopped, because %s. If it does so again, it will be closed.", worst.ID, why))
	owner.Log.Warn("page stopped", "page", worst.ID, "reason", why)
}
