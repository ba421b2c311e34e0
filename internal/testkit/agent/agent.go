// Package agent is an MCP client on a server's stdio, for the tests, the demo and the benchmark.
package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// Agent is one client, with the server process that it has started.
type Agent struct {
	*client.Client
	Server *exec.Cmd

	stdin io.Closer
	wait  func() error
}

// Args are a tool's arguments.
type Args map[string]any

// Result is a tool's result.
type Result struct {
	Text    string
	Images  []mcp.ImageContent
	IsError bool
}

// Start runs the server and initializes it.
func Start(ctx context.Context, server *exec.Cmd, name string, options ...client.ClientOption) (*Agent, error) {
	stdin, errIn := server.StdinPipe()
	stdout, errOut := server.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, err
	}
	a := &Agent{Client: client.NewClient(transport.NewIO(stdout, stdin, nil), options...), Server: server, stdin: stdin, wait: sync.OnceValue(server.Wait)}
	err := a.Start(ctx)
	if err == nil {
		_, err = a.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: name, Version: "1"}}})
	}
	if err != nil {
		a.Kill()
		return nil, err
	}
	return a, nil
}

// Call calls a tool. A tool's failure is in the result, not in the error.
func (a *Agent) Call(ctx context.Context, tool string, args Args) (Result, error) {
	answer, err := a.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: args}})
	if err != nil {
		return Result{}, err
	}
	result := Result{IsError: answer.IsError}
	for _, content := range answer.Content {
		switch content := content.(type) {
		case mcp.TextContent:
			result.Text += content.Text
		case mcp.ImageContent:
			result.Images = append(result.Images, content)
		}
	}
	return result, nil
}

// Do is Call for a tool that must not fail.
func (a *Agent) Do(ctx context.Context, tool string, args Args) (string, error) {
	result, err := a.Call(ctx, tool, args)
	if result.IsError {
		err = fmt.Errorf("%s: %s", tool, result.Text)
	}
	return result.Text, err
}

// Leave closes the server's input, as a client does that is done, and waits for it to exit.
func (a *Agent) Leave() error {
	_ = a.stdin.Close() // it may be closed already
	return a.wait()
}

// Kill ends the server without warning.
func (a *Agent) Kill() {
	_ = a.Server.Process.Kill() // it may have gone already
	_ = a.wait()
}

var (
	uidPattern      = regexp.MustCompile(`uid=(\S+)`)
	selectedPattern = regexp.MustCompile(`(?m)^(\d+): .* \[selected\]`)
	morePattern     = regexp.MustCompile(`(?m)^More: .*pageIdx=(\d+)$`)
)

// UID returns the uid on the first line of a snapshot that holds the text, such as `button "Order"`.
func UID(snapshot, text string) (string, error) {
	for line := range strings.Lines(snapshot) {
		if match := uidPattern.FindStringSubmatch(line); match != nil && strings.Contains(line, text) {
			return match[1], nil
		}
	}
	return "", fmt.Errorf("no line with a uid has %s in:\n%s", text, snapshot)
}

// SelectedPage returns the id of the selected page in a page list, or 0.
func SelectedPage(list string) int { return number(selectedPattern, list) }

// NextPart returns the pageIdx with which a snapshot goes on, or 0.
func NextPart(snapshot string) int { return number(morePattern, snapshot) }

func number(pattern *regexp.Regexp, text string) (n int) {
	if match := pattern.FindStringSubmatch(text); match != nil {
		n, _ = strconv.Atoi(match[1]) // digits
	}
	return n
}
