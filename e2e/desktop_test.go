package e2e

import (
	"bufio"
	endian "encoding/binary"
	"fmt"
	"image"
	"image/color"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/testkit/browsertest"
)

// desktop is an X display with a window manager, and the eyes and hand of the person at it.
type desktop struct {
	t       *testing.T
	display string // as a variable
	moves   int    // see settled
}

func newDesktop(t *testing.T) *desktop {
	t.Helper()
	d := &desktop{t: t, display: display(t)}
	ready := t.TempDir() + "/ready"
	d.launch("openbox", "--startup", "touch "+ready)
	eventually(t, "the window manager runs", func() bool {
		_, err := os.Stat(ready)
		return err == nil
	})
	return d
}

func (d *desktop) command(program string, words ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.t.Context(), program, words...)
	cmd.Env = []string{d.display, "PATH=" + os.Getenv("PATH"), "HOME=" + d.t.TempDir()}
	return cmd
}

// launch starts a program that ends with the test.
func (d *desktop) launch(program string, words ...string) {
	d.t.Helper()
	cmd := d.command(program, words...)
	require.NoError(d.t, cmd.Start())
	d.t.Cleanup(func() { _ = cmd.Wait() })
}

func (d *desktop) xdotool(format string, values ...any) {
	d.t.Helper()
	printed, err := d.command("xdotool", strings.Fields(fmt.Sprintf(format, values...))...).CombinedOutput()
	require.NoError(d.t, err, string(printed))
}

func (d *desktop) click(at image.Point) {
	d.t.Helper()
	d.xdotool("mousemove %d %d click 1", at.X, at.Y)
}

// focused is the title of the window that gets the person's keys.
func (d *desktop) focused() string {
	title, _ := d.command("xdotool", "getactivewindow", "getwindowname").Output() // it fails while there is none
	return strings.TrimSpace(string(title))
}

// look decodes a dump of the screen, which has 32 bits a pixel.
func (d *desktop) look() image.Image {
	d.t.Helper()
	dump, err := d.command("xwd", "-root", "-silent").Output()
	require.NoError(d.t, err)
	field := func(i int) int { return int(endian.BigEndian.Uint32(dump[4*i:])) }
	width, height, stride := field(4), field(5), field(12)
	screen := &image.RGBA{Pix: dump[len(dump)-height*stride:], Stride: stride, Rect: image.Rect(0, 0, width, height)}
	for p := screen.Pix; len(p) > 0; p = p[4:] {
		p[0], p[2], p[3] = p[2], p[0], 255
	}
	return screen
}

// areaOf is the box around all rows of at least this many pixels of a colour.
func areaOf(picture image.Image, hex string, width int) (area image.Rectangle) {
	wanted := color.RGBA{A: 255}
	_, _ = fmt.Sscanf(hex, "#%02x%02x%02x", &wanted.R, &wanted.G, &wanted.B)
	box := picture.Bounds()
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x, run := box.Min.X, 0; x < box.Max.X; x++ {
			if run++; color.RGBAModel.Convert(picture.At(x, y)) != wanted {
				run = 0
			} else if run >= width {
				area = area.Union(image.Rect(x+1-run, y, x+1, y+1))
			}
		}
	}
	return area
}

// display starts an X server without a screen, and returns its variable.
func display(t *testing.T) string {
	t.Helper()
	browsertest.Need(t)
	server := exec.CommandContext(t.Context(), "Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp")
	server.Cancel = func() error { return server.Process.Signal(os.Interrupt) }
	announced, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	number, err := bufio.NewReader(announced).ReadString('\n')
	require.NoError(t, err)
	return "DISPLAY=:" + strings.TrimSpace(number)
}
