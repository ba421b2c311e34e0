package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const threeSheets = `<style>p { break-after: page; background: linear-gradient(red, blue) }</style><p>one<p>two<div>three</div>`

// printed saves a PDF, and returns its content and the width of each of its pages in points.
func (c *client) printed(arguments args) (content string, widths []int) {
	c.t.Helper()
	content = readFile(c.t, find(c.t, `Saved PDF to (.*)\.`, c.ok("save_pdf", arguments)))
	require.True(c.t, strings.HasPrefix(content, "%PDF-") && strings.HasSuffix(strings.TrimSpace(content), "%%EOF"))
	for _, box := range regexp.MustCompile(`/MediaBox \[0 0 (\d+)`).FindAllStringSubmatch(content, -1) {
		width, err := strconv.Atoi(box[1])
		require.NoError(c.t, err)
		widths = append(widths, width)
	}
	return content, widths
}

func TestPDFFollowsItsOptions(t *testing.T) {
	t.Parallel()
	c := onPage(t, threeSheets)
	plain, widths := c.printed(nil)
	assert.Equal(t, []int{612, 612, 612}, widths)

	_, widths = c.printed(args{"paper": "a4", "landscape": true, "pageRanges": "2-3", "filePath": "out/report.txt"})
	assert.InDeltaSlice(t, []int{842, 842}, widths, 1)
	assert.FileExists(t, filepath.Join(c.dir, "out", "report.pdf"))

	coloured, _ := c.printed(args{"printBackground": true})
	assert.NotContains(t, plain, "/Shading")
	assert.Contains(t, coloured, "/Shading")
}

func TestPDFTakesThePagesOwnPaper(t *testing.T) {
	t.Parallel()
	_, widths := onPage(t, `<style>@page { size: 4in 6in }</style>label`).printed(nil)
	assert.Equal(t, []int{288}, widths)
}

func TestPDFOfManySlicesIsWhole(t *testing.T) {
	t.Parallel()
	content, _ := onPage(t, `<canvas id=noise width=600 height=600></canvas><script>
		const pixels = new ImageData(600, 600);
		pixels.data.set(pixels.data.map(() => Math.random() * 256));
		noise.getContext('2d').putImageData(pixels, 0, 0)</script>`).printed(nil)
	assert.Greater(t, len(content), 1<<20)
}

func TestPDFThatFailsLeavesNoFile(t *testing.T) {
	t.Parallel()
	c := onPage(t, threeSheets)
	assert.Contains(t, c.fails("save_pdf", args{"filePath": "a.pdf", "pageRanges": "9"}), "Give pageRanges such as")
	left, err := os.ReadDir(c.dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestPDFHeapAndScreencastKeepToTheFileRules(t *testing.T) {
	t.Parallel()
	c, outside := onPage(t, "text"), elsewhere(t)
	for _, tool := range []string{"save_pdf", "take_heapsnapshot", "screencast_start"} {
		assert.Contains(t, c.fails(tool, args{"filePath": filepath.Join(outside, "file")}), "Error: Access denied:")
	}
	left, err := os.ReadDir(outside)
	require.NoError(t, err)
	assert.Empty(t, left)
}
