package pagelog

import (
	"cmp"
	"strings"

	"github.com/chromedp/cdproto/audits"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/browser/cdp"
)

const (
	maxMessageText = 10_000
	maxArguments   = 20
	maxStackFrames = 50

	// OwnScript is the source URL of our main-world script. Its frames are removed from stack traces.
	OwnScript = "cdmcp-mux:track"
)

// Message is one line of the console. It does not change once it is logged.
type Message struct {
	entry
	Type      string
	Text      string
	ArgCount  int
	Arguments []Argument
	Stack     []*runtime.CallFrame
	Details   string       // for an issue, as JSON
	Session   *cdp.Session // the session that owns the arguments' object ids

	aboutRequest bool
}

// Argument is one value that was logged.
type Argument struct {
	Preview string
	Object  runtime.RemoteObjectID // "" for a primitive
}

// Messages returns the current navigation's messages, or all that are kept, and how many were dropped.
func (l *Log) Messages(preserved bool) (messages []*Message, dropped int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, m := range l.messages.entries {
		if preserved || m.navigation == l.navigation {
			messages = append(messages, m)
		}
	}
	return messages, l.messages.dropped
}

func (l *Log) recordConsole(s *cdp.Session, event cdp.Event) {
	cdp.On(event, runtime.ConsoleAPICalled, func(e *runtime.EventConsoleAPICalled) {
		m := &Message{Type: levelName(string(e.Type)), Text: format(e.Args), ArgCount: len(e.Args), Stack: frames(e.StackTrace), Session: s}
		for _, arg := range e.Args[:min(len(e.Args), maxArguments)] {
			m.Arguments = append(m.Arguments, Argument{Preview: clip(preview(arg), maxMessageText/len(e.Args)), Object: arg.ObjectID})
		}
		l.addMessage(m)
	})
	cdp.On(event, runtime.ExceptionThrown, func(e *runtime.EventExceptionThrown) {
		l.addMessage(&Message{Type: "error", Text: Exception(e.ExceptionDetails), Stack: frames(e.ExceptionDetails.StackTrace)})
	})
	cdp.On(event, log.EntryAdded, func(e *log.EventEntryAdded) {
		if e.Entry.Source == log.EntrySourceWorker { // the worker's own session reports it
			return
		}
		l.addMessage(&Message{
			Type: levelName(string(e.Entry.Level)), Text: e.Entry.Text, Stack: frames(e.Entry.StackTrace),
			aboutRequest: e.Entry.NetworkRequestID != "",
		})
	})
	if event.Method == audits.IssueAdded.Method {
		l.addIssue(event.Params)
	}
}

func (l *Log) addMessage(m *Message) {
	m.Text = clip(m.Text, maxMessageText)
	l.mu.Lock()
	defer l.mu.Unlock()
	m.entry = l.messages.next(l)
	l.messages.add(m)
}

// addIssue decodes an issue loosely, since each Chrome release adds new kinds.
func (l *Log) addIssue(params jsonv2.Value) {
	type reason struct {
		ErrorType string `json:"errorType"`
		Type      string `json:"type"`
	}
	added, err := cdp.Decode[struct {
		Issue struct {
			Code    string       `json:"code"`
			Details jsonv2.Value `json:"details"`
		} `json:"issue"`
	}](params)
	if err != nil {
		return
	}
	title := added.Issue.Code
	reasons, _ := cdp.Decode[map[string]reason](added.Issue.Details) // on failure, the title is just the code
	for _, r := range reasons {
		if kind := cmp.Or(r.ErrorType, r.Type); kind != "" {
			title += ": " + kind
		}
	}
	if strings.HasSuffix(title, "NavigationEntryMarkedSkippable") { // caused by our own navigations through the extension
		return
	}
	l.addMessage(&Message{Type: "issue", Text: title, Details: clip(string(added.Issue.Details), maxMessageText)})
}

// Exception formats a thrown value as the console does, without its stack.
func Exception(details *runtime.ExceptionDetails) string {
	if details.Exception == nil {
		return details.Text
	}
	thrown := preview(details.Exception)
	if strings.Contains(details.Text, thrown) {
		return details.Text
	}
	return details.Text + " " + thrown
}

func levelName(level string) string {
	if level == "warning" {
		return "warn"
	}
	return level
}

func frames(trace *runtime.StackTrace) (kept []*runtime.CallFrame) {
	for ; trace != nil; trace = trace.Parent {
		for _, frame := range trace.CallFrames {
			if frame.URL != OwnScript && len(kept) < maxStackFrames {
				frame.URL, frame.FunctionName = clip(frame.URL, 255), clip(frame.FunctionName, 100)
				kept = append(kept, frame)
			}
		}
	}
	return kept
}

func clip(s string, most int) string { return text.Cut(s, most, "... <truncated>") }
