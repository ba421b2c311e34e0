package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEvaluateIgnoresWhatThePageDidToJSON(t *testing.T) {
	t.Parallel()
	const value = `({a: [1, 2, undefined, -0, 1 / 0], text: 'é😀"\\\n\x01\ud800', day: new Date(0), never: new Date(NaN), own: {toJSON: key => key}, boxed: Object(1), url: new URL('http://a/'), f() {}})`
	const want = `{"a":[1,2,null,0,null],"text":"é😀\"\\\n\u0001\ud800","day":"1970-01-01T00:00:00.000Z","never":null,"own":"own","boxed":1,"url":"http://a/"}`
	for _, change := range []string{
		"", "JSON = undefined", "JSON.stringify = () => 'mine'",
		"for (const type of [Array, Object, String, Number, Date]) type.prototype.toJSON = () => 'mine'",
	} {
		c := onPage(t, "<script>"+change+"</script>")
		assert.Contains(t, c.ok("evaluate_script", args{"function": "() => " + value}), "\n"+want+"\n", change)
		assert.Contains(t, c.ok("evaluate_script", args{"function": value, "format": "script"}), "\n"+want+"\n", change)
	}
}

func TestFileNamesSurviveWithoutALocale(t *testing.T) {
	t.Parallel()
	const name = "résumé 1.csv"
	for _, all := range []string{"", "C"} {
		t.Run("LC_ALL="+all, func(t *testing.T) {
			c := newMux(t, "LANG=", "LC_CTYPE=", "LC_ALL="+all).connect(t)
			c.open(serve(t, routes{"/": `<meta charset="utf-8"><input id="file" type="file" aria-label="File"> <a href="data:text/csv,th%C3%A9" download="` + name + `">Save</a>`}).URL)
			assert.Equal(t, "thé", readFile(t, find(t, `saved to (\S+/`+name+`)$`, c.click("succeeded", "Save"))))
			c.act("succeeded", "upload_file", args{"uid": c.uid(`"File"`), "filePath": writeFile(t, c.dir, name, "café")})
			c.holds("[file.files[0].name, await file.files[0].text()]", []string{name, "café"})
		})
	}
}
