package daemon

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/adrg/xdg"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/testkit/agent"
	"cdmcp-mux/internal/testkit/browsertest"
	"cdmcp-mux/internal/wire"
	"cdmcp-mux/shim"
)

func TestADaemonLeavesNoGoroutineBehind(t *testing.T) {
	browsertest.Need(t)
	sandbox, err := agent.NewSandbox(os.Args[0])
	require.NoError(t, err)
	defer os.RemoveAll(sandbox.Home)
	for _, variable := range sandbox.Env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	xdg.Reload()
	options, err := new(config.CommandLine).Options()
	require.NoError(t, err)
	options.Name = "leak"
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`<!doctype html><button onclick="open()">Open</button><iframe srcdoc="Framed"></iframe>`))
	}))
	// The log's library has no way to end the goroutine that removes old files.
	defer goleak.VerifyNone(t, goleak.IgnoreAnyFunction("gopkg.in/natefinch/lumberjack%2ev2.(*Logger).millRun"))
	defer site.Close()

	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- Run(ctx, options) }()
	defer func() {
		stop()
		require.NoError(t, <-ended)
	}()
	use := func(hello wire.Hello, calls ...wire.Call) {
		var link *shim.Link
		hello.Options, hello.Client = options, wire.CurrentEnvironment()
		require.Eventually(t, func() bool {
			link, err = shim.Dial(hello)
			return err == nil
		}, time.Minute, time.Millisecond)
		defer link.Close()
		for i := range max(len(calls), 1) {
			if calls != nil {
				require.NoError(t, wire.Write(link, calls[i]))
			}
			answer, err := wire.Read[wire.Answer](link.In)
			require.NoError(t, err)
			require.False(t, answer.Result.IsError, answer.Result.Text)
		}
	}
	use(wire.Hello{Request: wire.ServeShell},
		wire.Call{Tool: "new_page", Arguments: map[string]any{"url": site.URL}},
		wire.Call{Tool: "wait_for", Arguments: map[string]any{"text": []string{"Framed"}}},
		wire.Call{Tool: "click", Arguments: map[string]any{"uid": `button "Open"`}},
		wire.Call{Tool: "screencast_start"})
	for _, action := range []wire.Action{wire.OpenEndpoint, wire.OpenDashboard, wire.Eject} {
		use(wire.Hello{Request: wire.Control, Control: wire.ControlRequest{Action: action, Session: "leak"}})
	}
}
