package analysis

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/target"
	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/cdpproxy"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/session"
	"cdmcp-mux/internal/wire"
)

// quietEnv turns off telemetry, update checks, and the configuration files of the user's own copy.
var quietEnv = []string{
	"CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS=1", "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1", "CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY=1",
}

//go:embed node20.js
var node20 []byte

// process is one run of chrome-devtools-mcp: an MCP server that gets one request at a time.
type process struct {
	endpoint   *cdpproxy.Endpoint
	untilEject context.Context // an eject closes the process's CDP connection, and so loses its pages and trace; the process is then stopped
	kill       context.CancelFunc
	exited     chan struct{}
	client     *client.Client
	out        lineLimiter
	stderr     text.Tail
	pageIDs    map[target.ID]int // the process's page ids, by tab; guarded by the runner's queue
}

// settings is the process's configuration file.
type settings struct {
	Endpoint   string `json:"wsEndpoint"`
	Statistics bool   `json:"usageStatistics"`
	CrUX       bool   `json:"performanceCrux"`
	SourceMaps bool   `json:"sourceMaps"`             // off: it would fetch them without the session's proxy
	AnyPath    bool   `json:"allowUnrestrictedPaths"` // on: every path has already passed the session's rules
	TabIDs     bool   `json:"experimentalInteropTools"`
	PageIDs    bool   `json:"pageIdRouting"`
	Heap       bool   `json:"memoryDebugging"`
	WebMCP     bool   `json:"categoryExperimentalWebmcp"`
	ThirdParty bool   `json:"categoryExperimentalThirdParty"`
}

func start(ctx context.Context, s *session.Session) (_ *process, err error) {
	env := s.Environment
	node, err := find("node", env.Path)
	if err != nil {
		return nil, err
	}
	script, err := install(ctx, env.Path)
	if err != nil {
		return nil, err
	}
	p := &process{untilEject: s.Oversight.UntilEject(), exited: make(chan struct{}), pageIDs: map[target.ID]int{}}
	if p.endpoint, err = cdpproxy.Listen(s, cdpproxy.Options{ForAnalysis: true}); err != nil {
		return nil, err
	}
	life, kill := context.WithCancel(context.Background())
	p.kill = kill
	defer func() {
		if err != nil {
			p.stop()
		}
	}()
	file, err := writeSettings(s, p.endpoint)
	if err != nil {
		return nil, err
	}
	defer os.Remove(file)
	cmd := exec.CommandContext(life, node, "--import", "data:text/javascript;base64,"+base64.StdEncoding.EncodeToString(node20), script, "--config", file)
	cmd.Dir, cmd.Env = filepath.Dir(script), append(append(os.Environ(), quietEnv...), "PATH="+env.Path)
	if err := p.run(cmd); err != nil {
		return nil, err
	}
	s.Log.Info("analysis process started", "pid", cmd.Process.Pid)
	safe.Go(func() {
		select {
		case <-p.untilEject.Done():
		case <-p.exited:
		}
		p.stop()
	})
	return p, p.initialize(ctx)
}

// writeSettings passes the token in a file, in a folder that tools cannot read, because every user can read a command line.
func writeSettings(s *session.Session, endpoint *cdpproxy.Endpoint) (string, error) {
	file, err := os.CreateTemp(paths.State(), "analysis-*.json")
	if err != nil {
		return "", err
	}
	on := s.Options.Switches
	err = wire.Write(file, settings{
		Endpoint: endpoint.URL(), AnyPath: true, TabIDs: true, PageIDs: true,
		Heap: on[config.HeapQueries], WebMCP: on[config.WebMCP], ThirdParty: on[config.ThirdParty],
	})
	return file.Name(), errors.Join(err, file.Close())
}

// run starts the command. If the daemon dies, the process exits at the EOF on its stdin.
func (p *process) run(cmd *exec.Cmd) error {
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return err
	}
	p.stderr.Limit = 600
	p.out.Reader, cmd.Stderr, cmd.WaitDelay = out, &p.stderr, time.Second
	p.client = client.NewClient(transport.NewIO(&p.out, in, nil))
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("%s could not be started: %w", cmd.Path, err)
	}
	safe.Go(func() {
		_ = cmd.Wait() // a call in progress reports the exit
		close(p.exited)
	})
	return p.client.Start(context.Background())
}

func (p *process) stop() {
	p.kill()
	p.endpoint.Close()
}

func (p *process) running() bool { return !wait.IsClosed(p.exited) && p.untilEject.Err() == nil }

func (p *process) initialize(ctx context.Context) error {
	defer context.AfterFunc(ctx, p.stop)()
	_, err := p.client.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{
		ProtocolVersion: "2025-06-18", ClientInfo: mcp.Implementation{Name: "cdmcp-mux", Version: wire.ProductVersion()},
	}})
	return p.explain(ctx, err)
}

// call kills the process if ctx ends, because nothing else stops an audit or a trace at once.
func (p *process) call(ctx context.Context, tool string, arguments any) (string, error) {
	defer context.AfterFunc(ctx, p.stop)()
	result, err := p.client.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
	if err != nil {
		return "", p.explain(ctx, err)
	}
	var parts []string
	for _, block := range result.Content {
		if block, ok := mcp.AsTextContent(block); ok {
			parts = append(parts, block.Text)
		}
	}
	output := strings.TrimSpace(p.endpoint.Redact(strings.Join(parts, "\n")))
	if reason, failed := strings.CutPrefix(output, "Error: "); failed || result.IsError {
		return "", errors.New(reason)
	}
	return output, nil
}

// explain rewords a failed request, and stops the process unless it answered with an error itself.
func (p *process) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if _, broken := errors.AsType[*transport.Error](err); !broken && ctx.Err() == nil {
		return errors.New(p.endpoint.Redact(err.Error()))
	}
	p.stop()
	<-p.exited
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case p.out.length.Load() > wire.MaxLine:
		return errors.New("the result is larger than 32 MiB. Ask for less")
	}
	return fmt.Errorf("%s has ended, and any trace with it. Try again, and see that node is 20.19 or later. It printed: %s",
		packageName, p.endpoint.Redact(strings.Join(strings.Fields(p.stderr.String()), " ")))
}

// lineLimiter ends the stream at a line that is too long. The MCP client would buffer it without bound.
type lineLimiter struct {
	io.Reader
	length atomic.Int64 // of the current line
}

func (l *lineLimiter) Read(buffer []byte) (int, error) {
	n, err := l.Reader.Read(buffer)
	if bytes.IndexByte(buffer[:n], '\n') >= 0 {
		l.length.Store(0)
	} else if l.length.Add(int64(n)) > wire.MaxLine {
		return 0, io.EOF
	}
	return n, err
}
