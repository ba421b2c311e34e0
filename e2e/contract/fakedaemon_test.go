package contract

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/stretchr/testify/require"
)

// fakeDaemon answers every request with success, and keeps what clients send.
// That shows what a command line means, with neither a daemon nor a browser.
type fakeDaemon struct {
	home

	mu       sync.Mutex
	received facts // without subjects
}

// newFakeDaemon listens on the default socket, and on the two that the samples of other settings lead to.
func (h home) newFakeDaemon() *fakeDaemon {
	d := &fakeDaemon{home: h}
	for _, name := range []string{"state/cdmcp-mux/mux.sock", "sample/cdmcp-mux/mux.sock", "sample.sock"} {
		path := filepath.Join(h.Home, name)
		require.NoError(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
		listener, err := net.Listen("unix", path)
		require.NoError(h.t, err)
		h.t.Cleanup(func() { _ = listener.Close() })
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				go d.serve(conn, "~/"+name)
			}
		}()
	}
	return d
}

func (d *fakeDaemon) serve(conn net.Conn, socket string) {
	defer conn.Close()
	const success = `{"result": {"text": "", "data": []}}`
	lines := bufio.NewScanner(conn)
	if !lines.Scan() {
		return
	}
	hello := d.keep(socket, "hello", lines.Text())
	// The process id is one that no system gives out, since stop waits for it to end.
	_, _ = fmt.Fprintln(conn, `{"pid": 2147483647, "status": {}}`)
	switch hello["request"] {
	case "order":
		_, _ = fmt.Fprintln(conn, success)
	case "shell":
		for lines.Scan() {
			d.keep(socket, "call", lines.Text())
			_, _ = fmt.Fprintln(conn, success)
		}
	}
}

func (d *fakeDaemon) keep(socket, kind, line string) (message map[string]any) {
	_ = json.Unmarshal([]byte(d.shorten(line)), &message) // what is not JSON has no fields, which shows as a loss
	d.mu.Lock()
	defer d.mu.Unlock()
	d.received.add("", "dials", socket)
	walkJSON(kind, message, func(path string, value any) {
		switch kind := jsonType(value); {
		case kind == "object" || kind == "array":
		case path == "hello.version":
			d.received.add("", "sends", path)
		default:
			d.received.add("", "sends", path+" "+encode(value))
		}
	})
	return message
}

// exitUsage is the exit code for a command line that is not understood.
const exitUsage = 2

// try runs a command line, and returns whether it was accepted and what it sent.
func (d *fakeDaemon) try(env []string, line string) facts {
	sent := facts{}
	d.mu.Lock()
	d.received = sent
	d.mu.Unlock()
	ran := d.runWith(env, strings.Fields(line)...)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.received = facts{}
	if ran.code != exitUsage {
		sent.add("", "accepted", "")
	}
	return sent
}

// addSent records the result of try. A fixture leaves out the messages' parts that the usual case has too.
func (all facts) addSent(subject string, sent, usual facts) {
	for f := range sent {
		all[fact{subject, f.property, f.value}] = !usual[f] || f.property == "accepted"
	}
}
