package daemon

import (
	"context"

	"cdmcp-mux/internal/ui/popup"
	"cdmcp-mux/internal/wire"
)

// serveBridge is the connection of an extension's native host.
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
	// Sessions that end with the daemon still have tabs to close here, so it lasts until the browsers are let go.
	if c.keepOpenOnStop() {
		profile.Serve(c, c.in)
	}
}

func (r controlRequest) listExtensions(ctx context.Context) (report, error) {
	return report{data: r.host.Extensions.Connected(ctx)}, nil
}
