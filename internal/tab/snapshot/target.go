package snapshot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Target identifies a line by role and name, such as `button "Order"` or `link "More" #2`. Unlike a uid, it is valid across documents.
type Target struct {
	Role string // "text" for text
	Name string
	// Nth counts from 1 among lines with this role and name. 0 means the only one.
	Nth int
}

// ParseTarget parses a target. It reports false for anything else, such as a uid.
func ParseTarget(raw string) (t Target, ok bool) {
	role, rest, _ := strings.Cut(strings.TrimSpace(raw), " ")
	end := strings.LastIndexByte(rest, '"') + 1
	if json.Unmarshal([]byte(rest[:end]), &t.Name) != nil || strings.ContainsRune(role, '"') {
		return t, false
	}
	if t.Role, rest = role, strings.TrimSpace(rest[end:]); rest == "" {
		return t, true
	}
	number, hasMark := strings.CutPrefix(rest, "#")
	t.Nth, _ = strconv.Atoi(number) // 0 if it is not a number
	return t, hasMark && t.Nth > 0
}

func (t Target) String() string {
	if t.Nth > 0 {
		return fmt.Sprintf("%s %s #%d", t.Role, Quote(t.Name), t.Nth)
	}
	return t.Role + " " + Quote(t.Name)
}

// Matches returns the lines with the target's role and name. If there are none, it retries ignoring case.
func (t Target) Matches(root *Node) (found []*Node) {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		root.Walk(func(n *Node) {
			if same(n.Name, t.Name) && strings.EqualFold(cmp.Or(n.Role, "text"), t.Role) {
				found = append(found, n)
			}
		})
		if len(found) > 0 {
			return found
		}
	}
	// The recorder cannot see click listeners, so it records a clickable element as plain text.
	root.Walk(func(n *Node) {
		if _, clickable := n.Attributes["clickable"]; clickable && t.Role == "text" && n.Name == t.Name {
			found = append(found, n)
		}
	})
	return found
}

// TargetOf names the line with this uid, and reports false if the tree has none.
func TargetOf(root *Node, uid int) (t Target, ok bool) {
	var line *Node
	root.Walk(func(n *Node) {
		if n.UID == uid && line == nil {
			line = n
		}
	})
	if line == nil {
		return t, false
	}
	t = Target{Role: cmp.Or(line.Role, "text"), Name: line.Name}
	if matches := t.Matches(root); len(matches) > 1 {
		t.Nth = slices.Index(matches, line) + 1
	}
	return t, true
}
