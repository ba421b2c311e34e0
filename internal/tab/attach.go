package tab

import (
	"context"
	"embed"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab/pagelog"
)

var (
	//go:embed js/*.js
	scripts embed.FS
	//go:embed mainworld/track.js
	trackScript string
	//go:embed mainworld/serialize.js
	serializeScript string
	//go:embed mainworld/takeslice.js
	takeSliceScript string
)

// What Chrome may keep of one renderer's response bodies, and send of a request body unasked.
const (
	bodyBuffer       = 64 << 20
	singleBodyBuffer = 16 << 20
	eagerRequestBody = 1 << 10
)

// attach sets up a paused page, frame or worker. It waits for nothing, because
// a paused target may answer nothing. The caller holds t.mu.
func (t *Tab) attach(s *cdp.Session, kind string) {
	t.sessions[s] = kind
	s.Handle(func(event cdp.Event) { t.handle(s, event) })
	s.AfterEnd(func() { t.update(func() { delete(t.sessions, s) }) })

	cdp.Post(s, runtime.Enable, cdptypes.Empty{})
	cdp.Post(s, network.Enable, network.EnableParams{
		MaxTotalBufferSize: new(int64(bodyBuffer)), MaxResourceBufferSize: new(int64(singleBodyBuffer)), MaxPostDataSize: new(int64(eagerRequestBody)),
	})
	cdp.Post(s, target.SetAutoAttach, attachChildren())
	if kind == "worker" {
		return
	}
	cdp.Post(s, page.Enable, page.EnableParams{EnableFileChooserOpenedEvent: new(true)})
	cdp.Post(s, log.Enable, cdptypes.Empty{})
	cdp.Post(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: "(" + trackScript + ")()\n//# sourceURL=" + pagelog.OwnScript, RunImmediately: new(true),
	})
}

func attachChildren() target.SetAutoAttachParams {
	return target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true), Filter: target.Filter{{Type: "iframe"}, {Type: "worker"}}}
}

// EmulateFocus makes the page act as if it were in front: otherwise it draws no
// frames, and its fields take no focus. The tab does this by itself at first use.
//
// It is not part of attach because a renderer crashes if this command is still unanswered when a navigation commits.
func (t *Tab) EmulateFocus(ctx context.Context) error {
	if read(t, func() bool { return t.emulatesFocus || t.crashed || t.main.pending != "" }) {
		return nil
	}
	err := cdp.Do(ctx, t.session, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	t.update(func() { t.emulatesFocus = err == nil })
	return err
}

func (t *Tab) applySettings(s *cdp.Session) {
	if urls := t.settings.URLs; len(urls.Allowed)+len(urls.Blocked) > 0 {
		usual, _ := t.emulation.Network.conditions()
		cdp.Post(s, network.EmulateNetworkConditionsByRule, urls.withConditions(usual))
		cdp.Post(s, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true}) // whose requests no interceptor sees
	}
	if t.settings.AcceptInsecureCerts {
		cdp.Post(s, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
	}
}

func resume(s *cdp.Session) { cdp.Post(s, runtime.RunIfWaitingForDebugger, cdptypes.Empty{}) }

// childAttached brings a frame of another process, or a worker, into line with the rest of the tab.
func (t *Tab) childAttached(parent *cdp.Session, e *target.EventAttachedToTarget) {
	s := parent.Child(e.SessionID)
	t.attach(s, e.TargetInfo.Type)
	t.applySettings(s)
	if e.TargetInfo.Type == "iframe" {
		f := t.frame(cdptypes.FrameID(e.TargetInfo.TargetID), t.frames[e.TargetInfo.ParentFrameID])
		f.session, f.doc = s, nil
		if !e.WaitingForDebugger { // a document that takes no request, such as a srcdoc, has loaded without us
			f.url, f.pending = e.TargetInfo.URL, ""
			f.commits++
		}
		drop(t.emulation.apply(s, Emulation{}, t.settings.URLs))
		if len(t.intercepts) > 0 {
			drop(t.applyIntercepts(s))
		}
		for follower := range t.followers {
			if follower.Attached != nil {
				follower.Attached(s)
			}
		}
	}
	resume(s)
}

// handle runs on the connection's reader.
func (t *Tab) handle(s *cdp.Session, event cdp.Event) {
	t.Log.Record(s, event)
	var blockedOpener *Tab
	t.update(func() {
		t.trackFrames(s, event)
		t.trackAction(event)
		t.trackIntercepts(s, event)
		if t.trackDialog(event) {
			blockedOpener = t.opener
		}
		cdp.On(event, target.AttachedToTarget, func(e *target.EventAttachedToTarget) { t.childAttached(s, e) })
		if event.Method == inspector.TargetCrashed.Method && s == t.session {
			t.crashed = true
			t.interrupt(ErrCrashed)
		}
		for follower := range t.followers {
			if follower.Event != nil {
				follower.Event(s, event)
			}
		}
	})
	if blockedOpener != nil {
		blockedOpener.popupBlocked(t)
	}
}

// Follower lets a feature outside this package take part in a tab's life. Its
// functions run on the connection's reader: they must not block or call the tab.
type Follower struct {
	// Attached gets each frame in another process that appears from now on, while it is still paused.
	Attached func(s *cdp.Session)
	// Event gets every event of the page, its frames and its workers.
	Event func(s *cdp.Session, event cdp.Event)
}

// Follow adds a follower, until stop is called.
func (t *Tab) Follow(follower Follower) (stop func()) {
	t.update(func() { t.followers[&follower] = struct{}{} })
	return func() { t.update(func() { delete(t.followers, &follower) }) }
}

// FrameSessions returns the CDP sessions of the page and of its frames in other processes.
func (t *Tab) FrameSessions() []*cdp.Session { return read(t, t.frameSessions) }

func (t *Tab) frameSessions() []*cdp.Session {
	sessions := []*cdp.Session{t.session}
	for s, kind := range t.sessions {
		if kind == "iframe" {
			sessions = append(sessions, s)
		}
	}
	return sessions
}

// drop gives up on replies that the reader may not wait for.
func drop(replies []cdp.Pending) {
	for _, reply := range replies {
		reply.Drop()
	}
}
