package pagelog

import (
	"net/http"
	"slices"
	"strings"
)

// Mark is the moment at which an action began.
type Mark struct{ message, request int }

// Effects is what the log shows of an action.
type Effects struct {
	ConsoleErrors  int
	Requests       int // by scripts
	FailedRequests int
	Throttled      *Request // the first that got HTTP 429
}

// Begin marks the start of an action.
func (l *Log) Begin() Mark {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.acting = true
	return Mark{l.messages.lastID, l.requests.lastID}
}

// End counts what came since the mark. What the page also does between
// actions, such as a poll that keeps failing, is not the action's doing.
func (l *Log) End(mark Mark) Effects {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.acting = false
	var effects Effects
	habits := map[string]bool{}
	for _, m := range l.messages.entries {
		switch {
		case m.Type != "error" && m.Type != "assert" || m.aboutRequest: // a failed request counts once, as that
		case m.ID <= mark.message:
			habits[m.Text] = habits[m.Text] || m.unprompted && m.navigation == l.navigation
		case !habits[m.Text]:
			effects.ConsoleErrors++
		}
	}
	clear(habits)
	for _, r := range l.requests.entries {
		resource, _, _ := strings.Cut(r.URL, "?")
		switch {
		case r.ID <= mark.request:
			habits[resource] = habits[resource] || r.unprompted && r.navigation == l.navigation
		case !habits[resource] && !strings.HasSuffix(resource, "/favicon.ico"):
			effects.count(*r)
		}
	}
	return effects
}

func (e *Effects) count(r Request) {
	byScript := r.Type == "fetch" || r.Type == "xhr"
	if byScript && !r.Redirected {
		e.Requests++
	}
	if r.Status >= http.StatusBadRequest || r.Failure != "" && !r.Canceled {
		e.FailedRequests++
	}
	if byScript && r.Status == http.StatusTooManyRequests && e.Throttled == nil {
		e.Throttled = &r
	}
}

// LoadingCode reports whether a script or style sheet that was requested since the mark is still on its way.
// No wrapper in the page can see import() or a script element.
func (l *Log) LoadingCode(mark Mark) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range slices.Backward(l.requests.entries) {
		if r.ID <= mark.request {
			break
		}
		if !r.Finished && r.navigation == l.navigation && (r.Type == "script" || r.Type == "stylesheet") {
			return true
		}
	}
	return false
}
