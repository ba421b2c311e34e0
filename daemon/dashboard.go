package daemon

import (
	"context"
	"sync"

	"cdmcp-mux/internal/ui/dashboard"
)

// lazyDashboard starts listening at the first request for it, and stops with the daemon.
type lazyDashboard struct {
	life context.Context

	mu     sync.Mutex
	server *dashboard.Server
}

func (r controlRequest) openDashboard(context.Context) (report, error) {
	d, idle := &r.dashboard, r.idle
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.server == nil {
		var err error
		if d.server, err = dashboard.Listen(d.life, r.host, func() (func(), bool) { return idle.release, idle.hold(nil) }); err != nil {
			return report{}, err
		}
	}
	return report{d.server.URL(), map[string]string{"url": d.server.URL()}}, nil
}
