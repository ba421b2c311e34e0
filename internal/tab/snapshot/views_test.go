package snapshot

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func text(words string) *Node { return &Node{Name: words} }

func control(role, name string) *Node { return &Node{Role: role, Name: name, Control: true} }

func group(role string, children ...*Node) *Node { return &Node{Role: role, Children: children} }

func numbered(children ...*Node) *Node {
	root, last := group("RootWebArea", children...), 0
	root.Walk(func(n *Node) { last++; n.UID = last })
	return root
}

func shop() *Node {
	email := control("textbox", "Email")
	email.Attributes = map[string]string{"value": `"Ann"@example.com`, "required": ""}
	return numbered(group("main",
		text("Welcome"),
		text("Opening hours"),
		&Node{Name: "Closed on Sundays, see", Fragment: true},
		control("link", "holidays"),
		group("table",
			group("row", text("Apples"), text("Crisp"), text("Three"), control("button", "Remove")),
			group("row", text("Pears"), text("Soft"), text("Four"), control("button", "Remove"))),
		group("dialog", text("Sign up"), email)))
}

func TestInteractive(t *testing.T) {
	root := shop()
	assertOutline(t, Interactive(root), `
		link "holidays"
		row
		  "Apples"
		  button "Remove"
		row
		  "Pears"
		  button "Remove"
		dialog
		  textbox "Email" required value="\"Ann\"@example.com"`)
	assert.Equal(t, shop(), root)
}

func TestInteractiveCaptionsNamelessControls(t *testing.T) {
	assertOutline(t, Interactive(numbered(
		text("Intro"), text("Your age"), control("spinbutton", ""),
		group("listitem", control("checkbox", ""), text("Buy milk")),
	)), `
		"Your age"
		spinbutton
		listitem
		  checkbox
		  "Buy milk"`)
}

func TestViewsKeepTruncationNotice(t *testing.T) {
	root := numbered(text("Start"), &Node{Role: roleTruncated, Name: "too large"})
	found, _ := Query(root, "absent")
	assertOutline(t, found, `Truncated "too large"`)
	assertOutline(t, Interactive(root), `Truncated "too large"`)
}

func TestQueryGivesContext(t *testing.T) {
	root := shop()
	found, count := Query(root, "pears")
	assert.Equal(t, 1, count)
	assertOutline(t, found, `
		main
		  table
		    row
		      "Pears"
		      "Soft"
		      "Four"
		      button "Remove"`)

	found, _ = Query(root, "on  SUNDAYS")
	assert.Equal(t, []string{
		`uid=e1 RootWebArea`,
		`  uid=e2 main`,
		`    uid=e4 "Opening hours"`,
		`    uid=e5 "Closed on Sundays, see"`,
		`    uid=e6 link "holidays"`,
	}, Render(found, UIDFirst))
	assert.Equal(t, shop(), root)
}

func TestQueryCounts(t *testing.T) {
	for query, want := range map[string]int{
		`button "Remove"`: 2,
		`"Ann"@`:          1,
		`\"Ann\"@`:        1,
		"required":        1,
		"12":              0, // a uid
		".*":              0,
	} {
		_, count := Query(shop(), query)
		assert.Equal(t, want, count, query)
	}
}

func TestDiff(t *testing.T) {
	for name, c := range map[string]struct {
		change func(root *Node)
		want   []string
	}{
		"nothing": {func(*Node) {}, nil},
		"a state": {
			func(root *Node) { root.Children[1].Attributes = map[string]string{"checked": ""} },
			[]string{`- uid=e3 checkbox "B"`, `+ uid=e3 checkbox "B" checked`}},
		"a fragment": {
			func(root *Node) { root.Children[0].Name = "Z" },
			[]string{`- uid=e2 "A"`, `+ uid=e2 "Z"`}},
		"an addition": {
			func(root *Node) { root.Children = append(root.Children, &Node{UID: 9, Name: "New"}) },
			[]string{`+ uid=e9 "New"`}},
		"a removal": {
			func(root *Node) { root.Children = root.Children[:2] },
			[]string{`- uid=e4 list`, `- uid=e5 "C"`}},
		"a move": {
			func(root *Node) { root.Children = append(root.Children[1:], root.Children[0]) },
			[]string{`- uid=e2 "A"`, `+ uid=e2 "A"`}},
		"another parent": {
			func(root *Node) {
				list := root.Children[2]
				root.Children, list.Children = append(root.Children, list.Children...), nil
			},
			[]string{`- uid=e5 "C"`, `+ uid=e5 "C"`}},
	} {
		t.Run(name, func(t *testing.T) {
			tree := func() *Node {
				return numbered(&Node{Name: "A", Fragment: true}, control("checkbox", "B"), group("list", text("C")))
			}
			after := tree()
			c.change(after)
			assert.Equal(t, c.want, Diff(tree(), after, UIDFirst))
		})
	}
}
