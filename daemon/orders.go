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

// order is one of the person's commands, while it is carried out.
type order struct {
	wire.Order
	*daemon
	hello wire.Hello
	// enough is closed when the client has stopped sending: the person is done, or has left.
	enough <-chan struct{}
}

// report is an order's result, for people and for programs.
type report struct {
	text string
	data any
}

var orders = map[wire.Action]func(order, context.Context) (report, error){
	wire.EndShell:         order.endShell,
	wire.SignIn:           order.signIn,
	wire.SaveLogins:       order.saveLogins,
	wire.ListLogins:       order.listLogins,
	wire.ImportLogins:     order.importLogins,
	wire.ExportLogins:     order.exportLogins,
	wire.SignOut:          order.signOut,
	wire.OpenEndpoint:     order.openEndpoint,
	wire.Eject:            order.eject,
	wire.Resume:           order.resume,
	wire.AllowSite:        decideSite(sites.Allow),
	wire.DenySite:         decideSite(sites.Deny),
	wire.ForgetSite:       decideSite(sites.Undecided),
	wire.ListSites:        order.listSites,
	wire.OpenDashboard:    order.openDashboard,
	wire.ListExtensions:   order.listExtensions,
	wire.StartRecording:   record(popup.Recorder.Start),
	wire.PauseRecording:   record(popup.Recorder.Pause),
	wire.ResumeRecording:  record(popup.Recorder.Resume),
	wire.StopRecording:    record(popup.Recorder.Stop),
	wire.DiscardRecording: record(popup.Recorder.Discard),
}

func (d *daemon) serveOrder(ctx context.Context, c *connection) {
	carryOut := orders[c.hello.Order.Action]
	if carryOut == nil {
		c.refuse(errOtherVersion(c.hello))
		return
	}
	c.welcome(wire.Welcome{})
	enough := make(chan struct{})
	safe.Go(func() {
		defer close(enough)
		_, _ = io.Copy(io.Discard, c.in) // until it ends, however that is
	})
	ctx, answer := c.answering(ctx)
	done, err := carryOut(order{c.hello.Order, d, c.hello, enough}, ctx)
	result := &wire.Result{Text: done.text}
	if err == nil && done.data != nil {
		result.Data, err = json.Marshal(done.data)
	}
	if err != nil {
		result = wire.Failed(wire.ExitError, err)
	}
	answer(result)
}

// siteHost is the host of the site that the order names.
func (o order) siteHost() (string, error) {
	if host := hostname.Of(o.Site); host != "" {
		return host, nil
	}
	return "", fmt.Errorf("%q is not a site. Name one such as example.com", o.Site)
}

func (o order) endShell(context.Context) (report, error) {
	name := o.hello.Options.Name
	if o.shells.end(name, endedOnRequest, func(s *shell) bool { return !s.Oversight.Ejected() }) {
		return report{text: "Session " + name + " has ended."}, nil
	}
	if o.shells.has(name) {
		return report{}, oversight.ErrEjected
	}
	EndDeadShell(name)
	return report{text: "Session " + name + " is not running."}, nil
}
