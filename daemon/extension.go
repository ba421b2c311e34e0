package daemon

import (
	"context"

	"cdmcp-mux/internal/ui/popup"
	"cdmcp-mux/internal/wire"
)

// serveBridge serves the connection of an extension's native host.
func (d *daemon) serveBridge(c *connection) {
	profile, isNew, err := d.host.Extensions.Join(c.hello.Extension)
	if err != nil {
		c.refuse(err)
		return
	}
	c.welcome(wire.Welcome{})
	d.log.Info("extension connected", "profile", c.hello.Extension.Name, "browser", c.hello.Extension.Browser, "resumed", !isNew)
	if isNew {
		popup.Open(d.host, profile, d.log)
	}
	// A stopping daemon closes its sessions' tabs through this connection, so it stays open until the pool closes.
	if c.keepOpenOnStop() {
		profile.Serve(c, c.in)
	}
}

func (r controlRequest) listExtensions(ctx context.Context) (report, error) {
	return report{data: r.host.Extensions.Connected(ctx)}, nil
}

// record returns a handler that calls the recorder of the named Chrome profile, or of the only connected one.
func record(do func(popup.Recorder, context.Context, string) (string, error)) func(controlRequest, context.Context) (report, error) {
	return func(r controlRequest, ctx context.Context) (report, error) {
		profile, err := r.host.Extensions.Find(ctx, r.hello.Options.Launch.ExtensionName)
		if err != nil {
			return report{}, err
		}
		message, err := do(popup.Recorder{Profile: profile}, ctx, r.Scenario)
		return report{text: message}, err
	}
}
