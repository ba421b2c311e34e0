package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/policy/hostname"
	"cdmcp-mux/internal/policy/sites"
	"cdmcp-mux/internal/session/oversight"
	"cdmcp-mux/internal/ui/popup"
	"cdmcp-mux/internal/wire"
)

// controlRequest is a user's command, such as eject or login, in progress.
type controlRequest struct {
	wire.ControlRequest
	*daemon
	hello wire.Hello
	// reading is cancelled when the daemon stops, or the client stops sending: the user has pressed Enter or disconnected.
	reading context.Context
}

// report is a control request's result, as text and as data for --json.
type report struct {
	text string
	data any
}

var controlHandlers = map[wire.Action]func(controlRequest, context.Context) (report, error){
	wire.EndShell:         controlRequest.endShell,
	wire.SignIn:           controlRequest.signIn,
	wire.SaveLogins:       controlRequest.saveLogins,
	wire.ListLogins:       controlRequest.listLogins,
	wire.ImportLogins:     controlRequest.importLogins,
	wire.ExportLogins:     controlRequest.exportLogins,
	wire.ShareLogin:       controlRequest.shareLogin,
	wire.UnshareLogin:     controlRequest.shareLogin,
	wire.SignOut:          controlRequest.signOut,
	wire.OpenEndpoint:     controlRequest.openEndpoint,
	wire.Eject:            controlRequest.eject,
	wire.Resume:           controlRequest.resume,
	wire.AllowSite:        decideSite(sites.Allow),
	wire.DenySite:         decideSite(sites.Deny),
	wire.ForgetSite:       decideSite(sites.Undecided),
	wire.ListSites:        controlRequest.listSites,
	wire.OpenDashboard:    controlRequest.openDashboard,
	wire.ListExtensions:   controlRequest.listExtensions,
	wire.StartRecording:   record(popup.Recorder.Start),
	wire.PauseRecording:   record(popup.Recorder.Pause),
	wire.ResumeRecording:  record(popup.Recorder.Resume),
	wire.StopRecording:    record(popup.Recorder.Stop),
	wire.DiscardRecording: record(popup.Recorder.Discard),
}

func (d *daemon) serveControl(ctx context.Context, c *connection) {
	handler := controlHandlers[c.hello.Control.Action]
	if handler == nil {
		c.refuse(errOtherVersion(c.hello))
		return
	}
	c.welcome(wire.Welcome{})
	reading, stop := context.WithCancel(ctx)
	safe.Go(func() {
		defer stop()
		_, _ = io.Copy(io.Discard, c.in) // EOF and errors both mean that the client is done
	})
	ctx, answer := c.withAnswers(ctx)
	done, err := handler(controlRequest{c.hello.Control, d, c.hello, reading}, ctx)
	result := &wire.Result{Text: done.text}
	if err == nil && done.data != nil {
		result.Data, err = json.Marshal(done.data)
	}
	if err != nil {
		result = wire.Failed(wire.ExitError, err)
	}
	answer(result)
}

// siteHost returns the host name of the request's site.
func (r controlRequest) siteHost() (string, error) {
	if host := hostname.Of(r.Site); host != "" {
		return host, nil
	}
	return "", fmt.Errorf("%q is not a site. Name one such as example.com", r.Site)
}

func (r controlRequest) endShell(ctx context.Context) (report, error) {
	name := r.hello.Options.Name
	hasEnded := r.shells.end(name, endedOnRequest, func(s *shell) bool { return !s.Oversight.Ejected() })
	if !hasEnded && r.shells.has(name) {
		return report{}, oversight.ErrEjected
	}
	hadCheckpoint := false
	for _, key := range checkpointKeysOf(name) {
		existed, err := r.host.DiscardCheckpoint(ctx, key)
		if hadCheckpoint = hadCheckpoint || existed; err != nil && !hasEnded {
			return report{}, fmt.Errorf("session %s cannot be discarded: %w. Close that client first", name, err)
		}
	}
	if hasEnded {
		return report{text: "Session " + name + " has ended."}, nil
	}
	EndDeadShell(name)
	return report{text: NotRunning(name, hadCheckpoint)}, nil
}
