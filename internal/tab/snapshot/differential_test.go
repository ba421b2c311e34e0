package snapshot

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/browser/cdp"
)

var comparedRoles = strings.Fields(`button checkbox combobox doc-backlink doc-noteref gridcell heading link listbox menuitem
	menuitemcheckbox option radio searchbox slider spinbutton switch tab textbox treeitem
	ColorWell Date DateTime DisclosureTriangle DisclosureTriangleGrouped InputTime`)

var comparedStates = []string{"checked", "disabled", "expanded", "pressed", "readonly", "selected"}

func TestAgreesWithChrome(t *testing.T) {
	for name, folder := range map[string]string{
		"controls.html":             "testdata",
		"search.html":               pythonManual(t),
		"py-modindex.html":          pythonManual(t),
		"tutorial/controlflow.html": pythonManual(t),
		"library/functions.html":    pythonManual(t),
		"library/turtle.html":       pythonManual(t),
		"library/stdtypes.html":     pythonManual(t),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			page := openFile(t, folder, name)
			root := page.capture(Options{})

			theirs, texts := page.chromeTree()
			require.NotEmpty(t, theirs)
			assert.Equal(t, strings.Join(theirs, "\n"), strings.Join(ourControls(root), "\n"))
			require.NotEmpty(t, texts)
			assert.Empty(t, missingTexts(texts, root))
			if folder == pythonManual(t) { // the fixture draws some text that is inert
				assert.Empty(t, missingWords(page.run("document.body.innerText"), root))
			}
		})
	}
}

func ourControls(root *Node) (controls []string) {
	root.Walk(func(n *Node) {
		if !slices.Contains(comparedRoles, n.Role) {
			return
		}
		states := map[string]string{}
		for name, value := range n.Attributes {
			states[name] = cmp.Or(value, "true")
		}
		controls = append(controls, summarize(n.Role, n.Name, states))
	})
	return controls
}

// chromeTree returns the controls and the text in Chrome's own accessibility tree.
func (p testPage) chromeTree() (controls, texts []string) {
	tree, err := cdp.Call(p.t.Context(), p.world.Session, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	require.NoError(p.t, err)
	nodes := map[accessibility.NodeID]*accessibility.Node{}
	for _, n := range tree.Nodes {
		nodes[n.NodeID] = n
	}
	var visit func(*accessibility.Node)
	visit = func(n *accessibility.Node) {
		role := plain(n.Role)
		if !n.Ignored && slices.Contains(comparedRoles, role) {
			states := map[string]string{"value": plain(n.Value)}
			for _, property := range n.Properties {
				states[string(property.Name)] = plain(property.Value)
			}
			controls = append(controls, summarize(role, plain(n.Name), states))
		}
		if !n.Ignored && role == "StaticText" && !slices.Contains([]string{"• ", "◦ "}, plain(n.Name)) { // not a list's bullet
			texts = append(texts, plain(n.Name))
		}
		if slices.Contains([]string{"Date", "DateTime", "InputTime"}, role) {
			return // Chrome's tree descends into the built-in picker
		}
		for _, id := range n.ChildIDs {
			if child := nodes[id]; child != nil {
				visit(child)
			}
		}
	}
	visit(tree.Nodes[0])
	return controls, texts
}

func plain(value *accessibility.Value) string {
	if value == nil || len(value.Value) == 0 {
		return ""
	}
	decoded, _ := cdp.Decode[any](value.Value)
	return fmt.Sprint(decoded)
}

func summarize(role, name string, states map[string]string) string {
	summary := role + " " + Quote(strings.Join(strings.Fields(name), " "))
	compared := comparedStates
	switch role {
	case "heading":
		compared = []string{"level"}
	case "textbox", "combobox", "slider", "spinbutton", "Date":
		compared = append([]string{"value"}, compared...)
	}
	for _, state := range compared {
		if value := states[state]; value != "" && value != "false" {
			summary += " " + state + "=" + Quote(value)
		}
	}
	return summary
}

// missingTexts returns the texts that no name or value holds, white space aside.
func missingTexts(texts []string, root *Node) (missing []string) {
	unspaced := func(text string) string { return strings.Join(strings.Fields(text), "") }
	var printed strings.Builder
	root.Walk(func(n *Node) { printed.WriteString(unspaced(n.Name + n.Attributes["value"])) })
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		if !strings.Contains(printed.String(), unspaced(text)) {
			missing = append(missing, text)
		}
	}
	return missing
}

var word = regexp.MustCompile(`[\pL\pN]+`)

// missingWords returns the words that text has more often than the snapshot.
func missingWords(text string, root *Node) (missing []string) {
	var printed strings.Builder
	root.Walk(func(n *Node) { printed.WriteString(n.Name + " ") })
	supply := map[string]int{}
	for _, w := range word.FindAllString(printed.String(), -1) {
		supply[w]++
	}
	for _, w := range word.FindAllString(text, -1) {
		// A link may end within a word, which then spans two lines.
		if supply[w]--; supply[w] < 0 && !spansLines(w, root) {
			missing = append(missing, w)
		}
	}
	return missing
}

func spansLines(w string, root *Node) (spans bool) {
	var previous string
	root.Walk(func(n *Node) {
		for i := 1; i < len(w); i++ {
			spans = spans || strings.HasSuffix(previous, w[:i]) && strings.HasPrefix(n.Name, w[i:])
		}
		previous = n.Name
	})
	return spans
}
