package e2e

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func peakMegabytes(t *testing.T, pid int) int {
	kilobytes, err := strconv.Atoi(find(t, `VmHWM:\s*(\d+) kB`, readFile(t, fmt.Sprintf("/proc/%d/status", pid))))
	require.NoError(t, err)
	return kilobytes / 1000
}

func TestAHugeEventIsCutOnEveryTransport(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string]func(*testing.T, *mux) []string{
		"pipe": func(*testing.T, *mux) []string { return nil },
		"WebSocket": func(t *testing.T, m *mux) []string {
			return []string{"--sites=allow", "--wsEndpoint", startPersonsBrowser(t, m).endpoint}
		},
		"extension": func(t *testing.T, m *mux) []string {
			startWithExtension(t, m)
			return []string{"--sites=allow", "--extension"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMux(t)
			m.flags = flags(t, m)
			c, neighbour := m.newVictim(t), m.newVictim(t)
			large := sized(70, 200) // megabytes; more than a native message holds
			c.eval(fmt.Sprintf("console.log('x'.repeat(%de6), 'last'), console.log('y'.repeat(1e7)), console.log('after')", large))
			neighbour.act("succeeded", "click", args{"uid": neighbour.uid})
			listed := c.ok("list_console_messages", nil)
			assert.Contains(t, listed, fmt.Sprintf("xxx... <truncated> [cut from %d MB] (2 args)", large))
			assert.Contains(t, listed, "yyy... <truncated> [cut from 10 MB] (1 args)")
			assert.Contains(t, listed, "[log] after")
			assert.Contains(t, c.ok("get_console_message", args{"msgid": 1}), "Arg #1: last")
			if info, _ := debug.ReadBuildInfo(); !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) { // the detector multiplies memory
				assert.Less(t, peakMegabytes(t, m.status(t).PID), 200)
			}
		})
	}
}

func TestACDPClientGetsALargeReplyWhole(t *testing.T) {
	t.Parallel()
	raw := dialCDP(t, onPage(t, "").cdpURL())
	_, page := raw.firstPage()
	assert.Equal(t, 10_000_000, strings.Count(raw.ok(page, "Runtime.evaluate", args{"expression": "'#'.repeat(1e7)"}), "#"))
}
