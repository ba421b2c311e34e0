package daemon

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cdmcp-mux/internal/base/feature"
	"cdmcp-mux/internal/cdpproxy"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/session"
	"cdmcp-mux/upstream"
)

// sessionEndpoint is a session's CDP endpoint, which is opened on demand.
type sessionEndpoint struct {
	mu sync.Mutex
	*cdpproxy.Endpoint
	closed bool
}

// Close runs when the session ends.
func (e *sessionEndpoint) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed = true; e.Endpoint != nil {
		e.Endpoint.Close()
	}
}

func (r controlRequest) openEndpoint(context.Context) (report, error) {
	s, leave, err := r.endpointSession()
	if err != nil {
		return report{}, err
	}
	defer leave()
	if !s.Options.Switches[config.JavaScript] {
		return report{}, fmt.Errorf("session %s was started with --no-javascript-evaluation, and a CDP client can run any script. Use another --session", s.Name)
	}
	if err := s.Browser().Require(upstream.FullProtocol, "A CDP endpoint"); err != nil {
		return report{}, err
	}
	e := feature.Get[sessionEndpoint](&s.Features)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return report{}, errShellEnded
	}
	if e.Endpoint == nil {
		if e.Endpoint, err = cdpproxy.Listen(s, cdpproxy.Options{Hold: func() func() { return r.shells.hold(s) }}); err != nil {
			return report{}, err
		}
	}
	e.AllowDownloadsIn(r.hello.Client.TempDir)
	return report{e.URL(), map[string]string{"session": s.ID, "url": e.URL()}}, nil
}

// endpointSession finds the session that the request names, or else joins or starts the shell session of that name.
func (r controlRequest) endpointSession() (*session.Session, func(), error) {
	named := func(s *session.Session) bool {
		return strings.EqualFold(s.ID, r.Session) || strings.EqualFold(s.Name, r.Session)
	}
	if r.Session != "" && !r.shells.has(r.Session) && slices.ContainsFunc(r.host.Sessions(), named) {
		s, err := r.host.Find(r.Session)
		if err != nil {
			return nil, nil, err
		}
		return s, r.shells.hold(s), nil
	}
	if sessionID.MatchString(r.Session) && !r.shells.has(r.Session) {
		return nil, nil, fmt.Errorf("there is no session %q. See them with cdmcp-mux status", r.Session)
	}
	s, leave, err := r.joinShell(r.hello)
	if err != nil {
		return nil, nil, err
	}
	return s.Session, leave, nil
}

// sessionID matches a session id. An unknown id is an error, and does not start a shell session of that name.
var sessionID = regexp.MustCompile(`^s\d+$`)
