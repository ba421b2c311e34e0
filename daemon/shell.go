package daemon

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"cdmcp-mux/internal/base/progress"
	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/session"
	"cdmcp-mux/internal/tools"
	"cdmcp-mux/internal/wire"
)

// serveShell runs one command's calls, or one batch's, in its shell session.
func (d *daemon) serveShell(ctx context.Context, c *connection) {
	s, leave, err := d.joinShell(c.hello)
	if err != nil {
		c.refuse(err)
		return
	}
	defer leave()
	c.welcome(wire.Welcome{})
	ctx, cancel := context.WithCancelCause(files.WithDir(ctx, c.hello.Client.Dir))
	defer cancel(nil)
	defer context.AfterFunc(s.life, func() { cancel(errShellEnded) })()
	ctx, answer := c.withAnswers(ctx)

	calls := make(chan wire.Call)
	safe.Go(func() { // reading during a call detects an interrupted command
		defer cancel(errCancelled)
		for {
			call, err := wire.Read[wire.Call](c.in)
			if err != nil {
				return
			}
			select {
			case calls <- call:
			case <-ctx.Done():
				return
			}
		}
	})
	for call := range wait.Each(ctx, calls) {
		s.noteIfUnexpected(call)
		answer(runCall(ctx, s.Session, call))
	}
}

// withAnswers returns a context whose progress goes to the client, and a function that sends a result.
func (c *connection) withAnswers(ctx context.Context) (context.Context, func(*wire.Result)) {
	var writing sync.Mutex
	send := func(answer wire.Answer) {
		writing.Lock()
		defer writing.Unlock()
		_ = wire.Write(c, answer) // a disconnect is noticed at the next read
	}
	return progress.WithReporter(ctx, func(message string) { send(wire.Answer{Progress: message}) }),
		func(result *wire.Result) { send(wire.Answer{Result: result}) }
}

func runCall(ctx context.Context, s *session.Session, call wire.Call) (result *wire.Result) {
	if err := safe.Do(func() { result = callTool(ctx, s, call) }); err != nil {
		return wire.Failed(wire.ExitError, err)
	}
	return result
}

func callTool(ctx context.Context, s *session.Session, call wire.Call) *wire.Result {
	tool := tools.Find(s.Options, call.Tool)
	if tool == nil {
		return wire.Failed(wire.ExitUsage, fmt.Errorf("this session has no tool %q. See them with cdmcp-mux call", call.Tool))
	}
	arguments, _ := json.Marshal(call.Arguments) // it has just been decoded
	called := tool.Call(ctx, tools.Request{
		Session: s, Arguments: arguments, Arrival: s.Arrive(), Shell: &tools.Shell{Tab: call.Tab, Diff: call.Diff, Quiet: call.Quiet, OnlyTypes: call.OnlyTypes, WaitForTarget: call.WaitForTarget},
	})
	result := &wire.Result{Session: s.Name, Tool: call.Tool, Text: called.Text, IsError: called.IsError, Verdict: string(called.Verdict), ExitCode: exitCode(called)}
	if called.IsExpectedBy(call) {
		result.ExitCode = 0
	}
	for _, image := range called.Images {
		path := s.ScratchFile("screenshot", "."+strings.TrimPrefix(image.MIMEType, "image/"))
		content, err := base64.StdEncoding.DecodeString(image.Base64)
		if err == nil {
			err = path.Save(content)
		}
		if err != nil {
			return wire.Failed(wire.ExitError, err)
		}
		result.Images, result.Text = append(result.Images, path.String()), result.Text+"\nSaved the image to "+path.String()+"."
	}
	return result
}

func exitCode(result tools.Result) int {
	switch {
	case result.InvalidArguments:
		return wire.ExitUsage
	case result.IsError:
		return wire.ExitError
	case result.Verdict == tools.NeedsHuman:
		return wire.ExitNeedsHuman
	case result.Verdict == tools.Blocked:
		return wire.ExitBlocked
	}
	return 0
}
