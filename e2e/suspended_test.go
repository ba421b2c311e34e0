package e2e

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inBackground starts a command, and returns the function that waits for all that it prints.
func inBackground(t *testing.T, cmd *exec.Cmd) (printed func() string) {
	var all bytes.Buffer
	cmd.Stdout, cmd.Stderr = &all, &all
	require.NoError(t, cmd.Start())
	return func() string {
		_ = cmd.Wait() // a failure is printed too
		return all.String()
	}
}

func TestClientsOfASuspendedDaemonSaySoAndGoOn(t *testing.T) {
	t.Parallel()
	m, healthy := newMux(t), shared(t).newVictim(t)
	longCall := healthy.stall()
	sleeper, busy := m.newVictim(t), m.connectRaw(t, "{}")
	sleepersCall := sleeper.stall()
	held, heldInShell := newGate(""), newGate("")
	site := serve(t, routes{"/": "", "/held": held, "/shell": heldInShell})
	busy.sendCall(1, "new_page", args{"url": site.URL})
	busy.next()
	busy.sendCall(2, "evaluate_script", args{"function": "async () => { window.runs = (window.runs ?? 0) + 1; await fetch('/held') }"})
	command := inBackground(t, m.Command(bounded(t), "call", "new_page", "url="+site.URL+"/shell", "timeout=60000"))
	receive(t, held.reached)
	receive(t, heldInShell.reached)
	idle := m.connectRaw(t, "{}")
	pid := m.status(t).PID

	resume := suspend(t, pid)
	wakeSleeper := suspend(t, sleeper.Server.Process.Pid) // as in a laptop's sleep
	held.open()
	status, newShim := inBackground(t, m.Command(bounded(t), "status")), inBackground(t, m.Command(bounded(t)))
	idle.send(`{"jsonrpc":"2.0","id":1,"method":"ping","params":{"padding":%q}}`, strings.Repeat("x", 2<<20)) // more than the socket holds
	idle.send(`{"jsonrpc":"2.0","id":2,"method":"ping"}`)

	said := fmt.Sprint("the daemon does not answer, and seems to be suspended. Continue it with kill -CONT ", pid)
	assert.Contains(t, string(busy.next().Result), "outcome unknown: "+said)
	busy.sendCall(3, "evaluate_script", args{"function": "() => window.runs += 10"})
	assert.Contains(t, string(busy.next().Result), "nothing was done: "+said)
	for range 2 {
		assert.Contains(t, idle.next().Error.Message, said)
	}
	assert.Contains(t, command(), "outcome unknown: "+said)
	assert.Contains(t, status(), "seems to be suspended")
	assert.Contains(t, newShim(), "seems to be suspended")

	wakeSleeper()
	resume()
	busy.sendCall(4, "evaluate_script", args{"function": "() => 'runs: ' + runs + '.'"})
	answer := busy.next()
	assert.Equal(t, "4", string(answer.ID), "no request is answered twice")
	assert.Contains(t, string(answer.Result), "runs: 1.")
	for _, id := range []string{"3", "4"} {
		idle.send(`{"jsonrpc":"2.0","id":%s,"method":"ping"}`, id)
		assert.Equal(t, id, string(idle.next().ID), "no request is answered twice")
	}
	sleeper.slow.open()
	assert.False(t, receive(t, sleepersCall).IsError, "time in which the shim was stopped too does not count")
	healthy.slow.open()
	assert.False(t, receive(t, longCall).IsError, "a call that took as long in a running daemon")
}
