package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const flickering = `<h1 id=shown></h1><script>(function draw() { shown.textContent = Math.random(); requestAnimationFrame(draw) })()</script>`

// drawFrames returns once the page has drawn a second's worth of frames.
const drawFrames = `(async () => { for (let i = 0; i < 60; i++) await new Promise(requestAnimationFrame) })()`

type video struct{ width, height, frames int }

// readVideo checks that an mp4's boxes fill it exactly.
func readVideo(t *testing.T, path string) (v video) {
	t.Helper()
	var kinds []string
	for rest := readFile(t, path); rest != ""; {
		size := mp4Number(rest)
		require.True(t, size >= 8 && size <= len(rest), "a box of %d bytes, with %d left", size, len(rest))
		kind, box := rest[4:8], rest[:size]
		kinds, rest = append(kinds, kind), rest[size:]
		switch kind {
		case "moov":
			header := box[strings.Index(box, "tkhd")-4:]
			end := mp4Number(header)
			v.width, v.height = mp4Number(header[end-8:])>>16, mp4Number(header[end-4:])>>16
		case "moof":
			v.frames += mp4Number(box[strings.Index(box, "trun")+8:])
		}
	}
	require.GreaterOrEqual(t, len(kinds), 4)
	require.Equal(t, []string{"ftyp", "moov", "moof", "mdat"}, kinds[:4])
	return v
}

func mp4Number(at string) int { return int(at[0])<<24 | int(at[1])<<16 | int(at[2])<<8 | int(at[3]) }

// awaitFootage waits until a recording into the folder has something to lose.
func awaitFootage(t *testing.T, dir string) {
	t.Helper()
	eventually(t, "a fragment is written", func() bool {
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		return strings.Contains(readFile(t, filepath.Join(dir, entries[0].Name())), "mdat")
	})
}

func TestScreencastRecordsAcrossNavigation(t *testing.T) {
	t.Parallel()
	c, site := connect(t, "--viewport=1000x700"), serve(t, routes{"/": flickering})
	c.ok("select_page", args{"pageId": c.open(site.URL), "bringToFront": true}) // which gives a tab its window's size
	assert.Contains(t, c.fails("screencast_stop", nil), "Call screencast_start first")
	path := find(t, `saved to (.*\.mp4)\.`, c.ok("screencast_start", nil))
	assert.Contains(t, c.fails("screencast_start", nil), "Call screencast_stop first")
	c.ok("navigate_page", args{"url": site.Other})
	c.eval(drawFrames)
	assert.Equal(t, "Screencast recording stopped and saved to "+path+".", c.ok("screencast_stop", nil))
	v := readVideo(t, path)
	assert.Equal(t, []int{1000, 700}, []int{v.width, v.height})
	assert.Greater(t, v.frames, 1)
	c.fails("screencast_stop", nil)
}

func TestScreencastOfEachPageIsItsOwn(t *testing.T) {
	t.Parallel()
	c, site := connect(t), serve(t, routes{"/": "a page at rest"})
	pages := map[string]int{"a": c.open(site.URL), "b": c.open(site.URL)}
	for range 2 {
		for name, id := range pages {
			c.ok("screencast_start", args{"pageId": id, "filePath": name + ".webm"})
		}
		for name, id := range pages {
			c.ok("screencast_stop", args{"pageId": id})
			assert.Positive(t, readVideo(t, filepath.Join(c.dir, name+".mp4")).frames)
		}
	}
}

func TestScreencastKeepsToTheFrameRate(t *testing.T) {
	t.Parallel()
	c := onPage(t, flickering, "--screencastFps=2")
	began := time.Now()
	c.ok("screencast_start", args{"filePath": "slow.mp4"})
	c.eval(drawFrames)
	c.ok("screencast_stop", nil)
	assert.LessOrEqual(t, float64(readVideo(t, filepath.Join(c.dir, "slow.mp4")).frames), 2*time.Since(began).Seconds()+3)
}

func TestScreencastOutlivesItsPage(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.open("about:blank")
	id := c.open(serve(t, routes{"/": flickering}).URL)
	c.ok("screencast_start", args{"filePath": "cut.mp4"})
	awaitFootage(t, c.dir)
	path := filepath.Join(c.dir, "cut.mp4")
	told := c.ok("close_page", args{"pageId": id})
	eventually(t, "the client is told", func() bool {
		told += c.ok("list_pages", nil)
		return strings.Contains(told, "has ended early: the page has been closed. It is saved to "+path)
	})
	assert.Positive(t, readVideo(t, path).frames)
}

func TestScreencastEndsWithItsSession(t *testing.T) {
	t.Parallel()
	c := onPage(t, flickering)
	c.ok("screencast_start", args{"filePath": "left.mp4"})
	awaitFootage(t, c.dir)
	c.Kill()
	eventually(t, "only the video is left", func() bool {
		entries, err := os.ReadDir(c.dir)
		return err == nil && len(entries) == 1 && entries[0].Name() == "left.mp4"
	})
}
