package analysis

import (
	"context"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/cdpproxy"
	"cdmcp-mux/internal/session"
)

// fakeProcess returns a process that runs until it is stopped.
func fakeProcess(t *testing.T, s *session.Session) *process {
	t.Helper()
	endpoint, err := cdpproxy.Listen(s, cdpproxy.Options{ForAnalysis: true})
	require.NoError(t, err)
	life, kill := context.WithCancel(t.Context())
	p := &process{endpoint: endpoint, kill: kill, untilEject: t.Context(), exited: make(chan struct{})}
	t.Cleanup(p.stop)
	require.NoError(t, p.run(exec.CommandContext(life, "cat")))
	return p
}

func TestProcessEndsWhenIdle(t *testing.T) {
	defer func(usual time.Duration) { idleTimeout = usual }(idleTimeout)
	s := &session.Session{}
	p := fakeProcess(t, s)
	use := func(f func(Turn)) {
		require.NoError(t, Use(t.Context(), s, func(turn Turn) error { f(turn); return nil }))
	}
	use(func(turn Turn) { turn.runner.process, turn.Traced = p, true })
	use(func(turn Turn) {
		assert.True(t, turn.Traced && p.running(), "a call within the time finds the same process")
		assert.False(t, turn.runner.idle.Stop(), "the time does not run during a call")
		idleTimeout = time.Millisecond
	})

	require.Eventually(t, func() bool { return !p.running() }, 10*time.Second, time.Millisecond)
	use(func(turn Turn) {
		assert.Nil(t, turn.runner.process, "the next call starts another")
		assert.False(t, turn.Traced, "the trace has ended with it")
	})
}
