package analysis

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/target"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/cdpproxy"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/session"
	"cdmcp-mux/internal/wire"
)

// maxComplaint is how much is kept of the end of what the process prints.
const maxComplaint = 600

// quiet keeps it from calling home, and from reading settings that are meant for the user's own copy.
var quiet = []string{
	"CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS=1", "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1", "CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY=1",
}

//go:embed node20.js
var node20 []byte

// process is one run of the package: an MCP server that gets one request at a time.
type process struct {
	endpoint *cdpproxy.Endpoint
	driving  context.Context // an eject ends the process, since its pages and its trace go with its connection
	kill     context.CancelFunc
	exited   chan struct{}
	in       io.Writer
	out      *bufio.Reader
	printed  tail

	// The delegate's turn guards the fields below.
	lastID  int
	pageIDs map[target.ID]int // its own, by tab
}

// settings is its configuration file.
type settings struct {
	Endpoint   string `json:"wsEndpoint"`
	Statistics bool   `json:"usageStatistics"`
	CrUX       bool   `json:"performanceCrux"`
	SourceMaps bool   `json:"sourceMaps"`             // it would fetch them past the session's proxy
	AnyPath    bool   `json:"allowUnrestrictedPaths"` // each has passed the session's rules
	TabIDs     bool   `json:"experimentalInteropTools"`
	PageIDs    bool   `json:"pageIdRouting"`
	Heap       bool   `json:"memoryDebugging"`
	WebMCP     bool   `json:"categoryExperimentalWebmcp"`
	ThirdParty bool   `json:"categoryExperimentalThirdParty"`
}

func start(ctx context.Context, s *session.Session) (_ *process, err error) {
	env := s.Environment()
	node, err := find("node", env.Path)
	if err != nil {
		return nil, err
	}
	script, err := install(ctx, env.Path)
	if err != nil {
		return nil, err
	}
	p := &process{driving: s.Driving(), exited: make(chan struct{}), pageIDs: map[target.ID]int{}}
	if p.endpoint, err = cdpproxy.Listen(s, cdpproxy.Options{Analyst: true}); err != nil {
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
	cmd.Dir, cmd.Env = filepath.Dir(script), append(append(os.Environ(), quiet...), "PATH="+env.Path)
	if err := p.run(cmd); err != nil {
		return nil, err
	}
	s.Log.Info("deep tools started", "pid", cmd.Process.Pid)
	go func() {
		select {
		case <-s.Done():
		case <-p.driving.Done():
		case <-p.exited:
		}
		p.stop()
	}()
	return p, p.initialize(ctx)
}

// writeSettings keeps the token off the command line, which every user can read, in a folder that no tool may.
func writeSettings(s *session.Session, endpoint *cdpproxy.Endpoint) (string, error) {
	file, err := os.CreateTemp(paths.State(), "deep-*.json")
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

// run starts the command, which also ends by itself if the daemon dies, since its input then does.
func (p *process) run(cmd *exec.Cmd) (err error) {
	if p.in, err = cmd.StdinPipe(); err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	p.out, cmd.Stderr, cmd.WaitDelay = bufio.NewReader(out), &p.printed, time.Second
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("%s could not be started: %w", cmd.Path, err)
	}
	go func() {
		_ = cmd.Wait() // a call that is under way reports it
		close(p.exited)
	}()
	return nil
}

func (p *process) stop() {
	p.kill()
	p.endpoint.Close()
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.driving.Err() == nil
	}
}

type request struct {
	Version string `json:"jsonrpc"`
	ID      int    `json:"id,omitempty"`
	Method  string `json:"method"`
	Params  any    `json:"params,omitempty"`
}

type response struct {
	ID     int    `json:"id"`
	Method string `json:"method"`
	Result struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
		IsError bool `json:"isError"`
	} `json:"result"`
	Error *struct {
		Message string `json:"message"`
	} `json:"error"`
}

func (p *process) initialize(ctx context.Context) error {
	type client struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	}
	_, err := p.ask(ctx, "initialize", struct {
		Protocol     string   `json:"protocolVersion"`
		Capabilities struct{} `json:"capabilities"`
		Client       client   `json:"clientInfo"`
	}{Protocol: "2025-06-18", Client: client{"cdmcp-mux", wire.ProductVersion()}})
	if err != nil {
		return err
	}
	return wire.Write(p.in, request{Version: "2.0", Method: "notifications/initialized"})
}

// ask ends the process if the caller gives up: nothing else would stop an audit or a trace at once.
func (p *process) ask(ctx context.Context, method string, params any) (response, error) {
	defer context.AfterFunc(ctx, p.stop)()
	p.lastID++
	err := wire.Write(p.in, request{"2.0", p.lastID, method, params})
	for err == nil {
		var line []byte
		var r response
		if line, err = wire.ReadLine(p.out); err != nil || json.Unmarshal(line, &r) != nil || r.ID != p.lastID || r.Method != "" {
			continue
		}
		if r.Error != nil {
			return r, errors.New(p.endpoint.Redact(r.Error.Message))
		}
		return r, nil
	}
	p.stop()
	<-p.exited // soon, since it has been killed
	if ctx.Err() != nil {
		return response{}, context.Cause(ctx)
	}
	if errors.Is(err, wire.ErrLineTooLong) {
		return response{}, errors.New("the result is larger than 32 MiB. Ask for less")
	}
	return response{}, fmt.Errorf("%s has ended, and any trace with it. Try again, and see that node is 20.19 or later. Its last words: %s",
		packageName, p.endpoint.Redact(p.printed.String()))
}

func (p *process) call(ctx context.Context, tool string, arguments any) (string, error) {
	r, err := p.ask(ctx, "tools/call", struct {
		Name      string `json:"name"`
		Arguments any    `json:"arguments"`
	}{tool, arguments})
	if err != nil {
		return "", err
	}
	var parts []string
	for _, block := range r.Result.Content {
		parts = append(parts, block.Text)
	}
	said := strings.TrimSpace(p.endpoint.Redact(strings.Join(parts, "\n")))
	if reason, failed := strings.CutPrefix(said, "Error: "); failed || r.Result.IsError {
		return "", errors.New(reason)
	}
	return said, nil
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(more []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, more...)
	t.kept = t.kept[max(0, len(t.kept)-maxComplaint):]
	return len(more), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.ToValidUTF8(strings.Join(strings.Fields(string(t.kept)), " "), "")
}
