package e2e

import (
	"image"
	"image/draw"
	"image/gif"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	clickMark = "#ff3030"
	// farButton must be scrolled to, and then turns the page from blue to green.
	farButton = `<body style="margin: 0; background: #0000f0"><div style="height: 3000px"></div>
		<button style="display: block; margin-left: 200px; width: 200px; height: 80px; border: 0; background: #f0f000; font-size: 0"
			onclick="document.body.style.background = '#00f000'">Paint</button>`
)

// readGIF returns each frame as it shows, and how long the whole takes in hundredths of a second.
func readGIF(t *testing.T, path string) (frames []*image.RGBA, length int) {
	t.Helper()
	decoded, err := gif.DecodeAll(strings.NewReader(readFile(t, path)))
	require.NoError(t, err)
	for i, change := range decoded.Image {
		frame := image.NewRGBA(image.Rect(0, 0, decoded.Config.Width, decoded.Config.Height))
		if i > 0 {
			require.Zero(t, decoded.LoopCount, "it loops")
			copy(frame.Pix, frames[i-1].Pix)
		}
		draw.Draw(frame, change.Rect, change, change.Rect.Min, draw.Over)
		frames, length = append(frames, frame), length+decoded.Delay[i]
	}
	return frames, length
}

func TestAGIFShowsEachActionAndMarksClicks(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{"/": farButton, "/next": `<body style="background: #f000f0">`})
	c := connect(t)
	c.open(site.URL)
	c.ok("emulate", args{"viewport": "800x600x2"})
	assert.Contains(t, c.ok("screencast_start", args{"filePath": "run.GIF"}), "run.GIF")
	for range 2 {
		c.eval("'nothing to see'")
	}
	c.click("uncertain", `button "Paint"`) // only the look changes
	c.ok("navigate_page", args{"url": site.Other + "/next"})
	c.ok("screencast_stop", nil)

	frames, length := readGIF(t, filepath.Join(c.dir, "run.GIF"))
	require.Len(t, frames, 4)
	assert.Equal(t, 360, length)
	assert.Equal(t, image.Pt(960, 720), frames[0].Rect.Size())
	for i, background := range []string{"#0000f0", "#0000f0", "#00f000", "#f000f0"} {
		assert.NotEmpty(t, areaOf(frames[i], background, 900), "frame %d", i)
		assert.Equal(t, i == 1, !areaOf(frames[i], clickMark, 1).Empty(), "the mark in frame %d", i)
	}
	mark, button := areaOf(frames[1], clickMark, 1), areaOf(frames[1], "#f0f000", 50)
	assert.InDelta(t, button.Min.X+button.Max.X, mark.Min.X+mark.Max.X, 6)
	assert.InDelta(t, button.Min.Y+button.Max.Y, mark.Min.Y+mark.Max.Y, 6)
}

func TestAGIFOutlivesADialogAndItsPage(t *testing.T) {
	t.Parallel()
	c := connect(t, "--viewport=400x300")
	c.open("about:blank")
	id := c.open(serve(t, routes{"/": `<button onclick="confirm('Sure?'); document.body.style.background = '#00f000'">Ask</button>`}).URL)
	c.ok("screencast_start", args{"filePath": "cut.gif"})
	assert.Contains(t, c.ok("click", args{"uid": c.uid(`button "Ask"`)}), "Sure?")
	c.ok("handle_dialog", args{"action": "accept"})
	told := c.ok("close_page", args{"pageId": id})
	eventually(t, "the client is told", func() bool {
		told += c.ok("list_pages", nil)
		return strings.Contains(told, "has ended early: the page has been closed. It is saved")
	})
	frames, _ := readGIF(t, filepath.Join(c.dir, "cut.gif"))
	assert.NotEmpty(t, areaOf(frames[len(frames)-1], "#00f000", 400))
}

func TestTheShellRecordsAGIF(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), serve(t, routes{"/": farButton})
	m.succeeds(t, "open", site.URL)
	assert.Contains(t, m.run(t, "gif", "stop").stderr, "not being recorded")
	for words, frames := range map[string]int{"gif start": 1, "gif 1 start named.gif": 3} {
		path := find(t, `Run gif stop to have it saved to (.*\.gif)\.`, m.succeeds(t, strings.Fields(words)...))
		if frames > 1 {
			assert.Equal(t, "named.gif", filepath.Base(path))
			m.succeeds(t, "click", `button "Paint"`)
		}
		assert.Contains(t, m.succeeds(t, "gif", "stop"), path)
		recorded, _ := readGIF(t, path)
		assert.Len(t, recorded, frames)
	}
}

func TestAnEjectSavesAGIFAndMakesWayForTheNext(t *testing.T) {
	t.Parallel()
	c := onPage(t, farButton)
	c.ok("screencast_start", args{"filePath": "first.gif"})
	id := c.session().ID
	shared(t).succeeds(t, "eject", id)
	shared(t).succeeds(t, "resume", id)
	eventually(t, "the client is told", func() bool { return strings.Contains(c.ok("list_pages", nil), "ended early: the user took over") })
	readGIF(t, filepath.Join(c.dir, "first.gif"))
	c.ok("screencast_start", args{"filePath": "second.gif"})
	assert.Contains(t, c.ok("screencast_stop", nil), "second.gif")
}
