package e2e

import (
	"image"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "golang.org/x/image/webp"
)

// savedPicture describes the file that a result names.
func savedPicture(t *testing.T, result string) (path, format string, size image.Point) {
	t.Helper()
	path = find(t, `(?m)^Saved screenshot to (.*)\.$`, result)
	header, format, err := image.DecodeConfig(strings.NewReader(readFile(t, path)))
	require.NoError(t, err)
	return path, format, image.Pt(header.Width, header.Height)
}

func TestScreenshotsShowWhatWasAskedFor(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<body style="margin: 0; background: rgb(10 0 0)"><div style="height: 900px"></div>
		<div role="img" aria-label="Small" style="margin-left: 50px; width: 80px; height: 40px; background: rgb(100 0 0)"></div>
		<div role="img" aria-label="Tall" style="width: 200px; height: 800px; background: rgb(200 0 0)"></div>`, "--viewport=500x400")
	for _, row := range []struct {
		arguments args
		size      image.Point
		corners   [2]uint32 // the red of the top left and the bottom left
	}{
		{nil, image.Pt(500, 400), [2]uint32{10, 10}},
		{args{"uid": c.uid("Small")}, image.Pt(80, 40), [2]uint32{100, 100}},
		{args{"uid": c.uid("Tall")}, image.Pt(200, 800), [2]uint32{200, 200}},
		{args{"fullPage": true}, image.Pt(500, 1740), [2]uint32{10, 200}},
	} {
		shot := picture(t, c.call("take_screenshot", row.arguments))
		top, _, _, _ := shot.At(0, 0).RGBA()
		bottom, _, _, _ := shot.At(0, row.size.Y-1).RGBA()
		assert.Equal(t, row.size, shot.Bounds().Size(), row.arguments)
		corners := [2]uint32{top >> 8, bottom >> 8}
		assert.Equal(t, row.corners, corners, row.arguments)
	}
	c.holds("[innerWidth, innerHeight]", []int{500, 400})
	assert.Contains(t, c.fails("take_screenshot", args{"uid": c.uid("Small"), "fullPage": true}), "cannot go with uid")
}

func TestScreenshotsShowWhatScrollersHide(t *testing.T) {
	t.Parallel()
	const tall = `<div role="img" aria-label="Tall" style="flex: none; width: 200px; height: 1000px; background: linear-gradient(rgb(100 0 0) 50%, rgb(200 0 0) 50%)"></div>`
	const bar = `<div style="flex: none; height: 50px; background: rgb(50 0 0)"></div>`
	const state = `[box.scrollTop, box.clientHeight, scrollY, document.documentElement.outerHTML, document.getAnimations().length]`
	c := connect(t, "--viewport=500x400")
	for _, row := range []struct {
		name, page string
		fullPage   bool
		size       image.Point
		ends       [2]uint32 // the red at the top and at the bottom
		lacks      string
	}{
		{"a shell", `<div style="height: 100vh; display: flex; flex-direction: column; overflow: hidden">` + bar + `<div id="box" style="overflow: auto">` + tall + `</div></div>`,
			true, image.Pt(500, 1050), [2]uint32{50, 200}, ""},
		{"a fixed shell", `<div style="position: fixed; inset: 0; display: grid; grid-template-rows: 1fr auto"><div id="box" style="overflow: auto">` + tall + `</div>` + bar + `</div>`,
			true, image.Pt(500, 1050), [2]uint32{100, 50}, ""},
		{"a scrolling body", `<html style="height: 100%; overflow: hidden"><body id="box" style="height: 100%; overflow: auto">` + tall,
			true, image.Pt(500, 1000), [2]uint32{100, 200}, ""},
		{"an element", bar + `<div id="box" style="max-height: 150px; overflow: auto">` + bar + tall + bar + `</div>` + bar,
			false, image.Pt(200, 1000), [2]uint32{100, 200}, ""},
		{"a wide element", `<div id="box" style="width: 100px; height: 150px; overflow: auto">` + tall + `</div>`,
			false, image.Pt(200, 1000), [2]uint32{100, 200}, ""},
		{"a dialog", `<div style="height: 3000px"></div><div id="box" style="position: fixed; top: 50%; transform: translateY(-50%); height: 200px; overflow: auto">` + tall + `</div><script>scrollTo(0, 700)</script>`,
			false, image.Pt(200, 1000), [2]uint32{100, 200}, ""},
		{"a stubborn scroller", `<div id="box" style="height: 400px; min-height: 0 !important; overflow: auto">` + tall + `</div>`,
			true, image.Point{}, [2]uint32{}, "600 px of the height of what scrolls inside div#box"},
		{"a cropped element", `<div id="box" style="height: 300px; overflow: clip">` + tall + `</div>`,
			false, image.Point{}, [2]uint32{}, "700 px of the element's height, which div#box"},
		{"a virtual list", `<div id="box" style="height: 400px; overflow: auto"><div style="height: 1500px">` + strings.Repeat("<p>Row", 12) + `</div></div>`,
			true, image.Point{}, [2]uint32{}, "blank px of div#box"},
		{"a frame", `<iframe id="box" style="display: block; border: 0; width: 100%; height: 400px" srcdoc='<!doctype html><body style="margin: 0">` + tall + `'></iframe>`,
			true, image.Point{}, [2]uint32{}, "600 px of the height of what scrolls inside the page's frame"},
	} {
		c.row(row.name, func(t *testing.T, c *client) {
			c.visit("succeeded", serve(t, routes{"/": `<style>body {margin: 0}</style>` + row.page + `<script>box.scrollTop = 120</script>`}).URL)
			arguments, before := args{"fullPage": true}, c.eval(state)
			if !row.fullPage {
				arguments = args{"uid": c.uid("Tall")}
			}
			result := c.call("take_screenshot", arguments)
			if row.lacks != "" {
				assert.Contains(t, result.Text, row.lacks)
				return
			}
			shot := picture(t, result)
			top, _, _, _ := shot.At(199, 0).RGBA()
			bottom, _, _, _ := shot.At(199, row.size.Y-1).RGBA()
			assert.Equal(t, row.size, shot.Bounds().Size())
			ends := [2]uint32{top >> 8, bottom >> 8}
			assert.Equal(t, row.ends, ends)
			assert.NotContains(t, result.Text, "Note:")
			assert.Equal(t, before, c.eval(state))
		})
	}
}

func TestScreenshotFormatsAndFiles(t *testing.T) {
	t.Parallel()
	c := onPage(t, "<p>"+strings.Repeat("Some detail. ", 200), "--viewport=400x300")
	for _, format := range []string{"png", "jpeg", "webp"} {
		result := c.call("take_screenshot", args{"format": format})
		assert.Equal(t, image.Pt(400, 300), picture(t, result).Bounds().Size())
		assert.Equal(t, "image/"+format, result.Images[0].MIMEType)
	}
	sizeAt := func(quality int) int {
		return len(c.call("take_screenshot", args{"format": "jpeg", "quality": quality}).Images[0].Data)
	}
	assert.Less(t, sizeAt(0), sizeAt(50))
	assert.Less(t, sizeAt(50), sizeAt(100))

	for _, row := range []struct{ given, format, name, wantFormat string }{
		{"shot.jpg", "", "shot.jpg", "jpeg"}, {"deep/shot", "", "deep/shot.png", "png"}, {"shot.png", "webp", "shot.webp", "webp"},
		{"shot.gif", "", "shot.png", "png"}, {"SHOT.JPEG", "", "SHOT.JPEG", "jpeg"}, {"other.jpg", "png", "other.png", "png"},
	} {
		arguments := args{"filePath": row.given}
		if row.format != "" {
			arguments["format"] = row.format
		}
		result := c.call("take_screenshot", arguments)
		assert.Empty(t, result.Images)
		path, format, _ := savedPicture(t, result.Text)
		assert.Equal(t, []string{filepath.Join(c.dir, row.name), row.wantFormat}, []string{path, format})
	}
}

func TestAHugeScreenshotGoesToAFile(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<body style="margin: 0; height: 20000px"><h1 style="margin: 0">Long</h1>`)
	c.ok("emulate", args{"viewport": "300x1100x2"})
	for _, row := range []struct {
		fullPage bool
		size     image.Point
	}{{true, image.Pt(600, 40000)}, {false, image.Pt(600, 2200)}} {
		result := c.call("take_screenshot", args{"fullPage": row.fullPage})
		assert.InDelta(t, 1995, picture(t, result).Bounds().Dy(), 5)
		_, _, size := savedPicture(t, result.Text)
		assert.Equal(t, row.size, size)
	}
	c.holds("[innerHeight, devicePixelRatio]", []int{1100, 2})
}

func TestAScreenshotCanBeASessionsFirstCall(t *testing.T) {
	t.Parallel()
	assert.Contains(t, connect(t).ok("take_screenshot", nil), "Took a screenshot")
}

func TestAnnotationsAreDrawnOnThePictureAlone(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<style>* {position: absolute; margin: 0; border: 0; width: 100px; height: 40px; background: white} html, body {width: 100%}</style><p style="top: 2000px">End</p>
		<button style="left: 50px; top: 1100px">Open</button><button style="left: 200px; top: 1100px">Covered</button><div style="left: 200px; top: 1100px"></div>
		<iframe style="left: 400px; top: 1050px; height: 200px" srcdoc="<button style='position: absolute; left: 20px; top: 50px; width: 50px; height: 40px'></button>"></iframe>`)
	c.eval(`scrollTo(0, 1000), window.mutations = 0, new MutationObserver(() => mutations++).observe(document.body, {subtree: true, childList: true, attributes: true})`)
	shot := picture(t, c.call("take_screenshot", args{"annotate": true}))
	isMarked := func(x, y int) bool {
		r, g, _, _ := shot.At(x, y).RGBA()
		return r>>8 == 200 && g == 0
	}
	assert.Equal(t, []bool{true, false, true}, []bool{isMarked(50, 120), isMarked(200, 120), isMarked(420, 120)})
	c.holds("mutations", 0)
}
