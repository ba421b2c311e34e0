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
