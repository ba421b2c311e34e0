// Package sessiontest runs real sessions against a fake browser.
package sessiontest

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/adrg/xdg"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/vault"
	"cdmcp-mux/internal/replay/journal"
	"cdmcp-mux/internal/session"
	"cdmcp-mux/internal/testkit/fakecdp"
	"cdmcp-mux/internal/wire"
)

// Host is a daemon's sessions without its socket. It has a state folder of its own, so its test cannot be parallel.
type Host struct {
	*session.Host
	Browser *fakecdp.Browser

	t        *testing.T
	log      *slog.Logger
	endpoint string
}

// NewHost returns a host that lasts until the test ends.
func NewHost(t *testing.T) *Host {
	t.Cleanup(xdg.Reload)
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	xdg.Reload()
	require.NoError(t, os.Mkdir(paths.State(), 0o700))
	logFile, err := os.Create(paths.Log())
	require.NoError(t, err)
	h := &Host{t: t, Browser: fakecdp.New(t), log: slog.New(slog.NewJSONHandler(logFile, &slog.HandlerOptions{Level: slog.LevelDebug}))}
	h.endpoint = h.Browser.Serve(t)
	calls := journal.NewWriter(paths.Journal(), time.Now())
	h.Host = session.NewHost(h.log, calls, paths.SocketAt(""), vault.Open(paths.Secrets()))
	t.Cleanup(func() {
		h.Close()
		calls.Close()
		require.NoError(t, logFile.Close())
	})
	return h
}

// Start opens a session with blank storage and a working directory of its own. change adjusts its options.
func (h *Host) Start(change ...func(*config.Options)) *session.Session {
	options := config.Default()
	options.Launch.WSEndpoint, options.Storage = h.endpoint, config.Blank
	for _, change := range change {
		change(&options)
	}
	dir, err := filepath.EvalSymlinks(h.t.TempDir())
	require.NoError(h.t, err)
	s, err := h.Open(session.Client{Options: options, Log: h.log, Environment: wire.Environment{Dir: dir, TempDir: h.t.TempDir()}})
	require.NoError(h.t, err)
	h.t.Cleanup(s.Close)
	return s
}

// PageAt opens and selects a page that shows the URL, whatever the session's rules say, as if the user had gone there.
func (h *Host) PageAt(s *session.Session, url string) *session.Page {
	page, err := s.Pages.New(h.t.Context(), session.MainContext)
	require.NoError(h.t, err)
	s.Pages.Select(page.ID)
	h.Browser.Load(string(page.Tab.Target), url)
	turn := page.Tab.Queue() // after the tab has read its frames
	defer turn.Done()
	require.NoError(h.t, turn.Wait(h.t.Context()))
	page.Tab.Title(h.t.Context()) // a round trip, by which the load and the commands of its set-up have arrived
	require.Equal(h.t, url, page.Tab.URL())
	return page
}
