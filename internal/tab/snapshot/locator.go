package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Locator is what an agent may write in place of a uid. Exactly one of its forms is set, with or without Role.
type Locator struct {
	Target           // with a Name if HasName
	HasName   bool   // `button "Save"`
	Text      string // `"Save"`, with or without the quotes
	Attribute string // `hint=".icon-trash"`, whose value is in Name
	CSS       string // `css=#save`

	source string
}

func (l Locator) String() string { return l.source }

// landmarks are the roles that name a part of a page. bareRoles are all that may stand without a name.
var (
	landmarks = strings.Fields("main dialog alertdialog navigation banner contentinfo complementary search form region table grid treegrid menu listbox tablist tabpanel toolbar article")
	bareRoles = slices.Concat(landmarks, strings.Fields(`alert button cell checkbox columnheader combobox generic gridcell group heading iframe image link list listitem menuitem
		menuitemcheckbox menuitemradio option radio radiogroup row searchbox slider spinbutton status switch tab textbox tree treeitem canvas`))
)

// IsLandmark reports whether a word names a part of a page, such as "main".
func IsLandmark(word string) bool { return slices.Contains(landmarks, word) }

// IsRole reports whether a word is a common role, or "text".
func IsRole(word string) bool { return slices.Contains(bareRoles, word) || word == "text" }

var (
	nthSuffix     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.*\S)\s+#([1-9]\d{0,5})$`) })
	attributeForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:(\w+) (?:\w+ )*)?(hint|placeholder)=(.+)$`) })
	foreignUID    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d+_\d+|@\w*|uid=\S*)$`) })
)

// ErrNotUID means that a text looks like a uid, but of another form than ours.
var ErrNotUID = errors.New("is not a uid")

// ParseLocator parses anything but a uid.
func ParseLocator(raw string) (Locator, error) {
	raw = strings.TrimSpace(raw)
	l := Locator{source: raw}
	if target, ok := ParseTarget(raw); ok && target.Role != "" && !strings.Contains(target.Role, "=") {
		l.Target, l.HasName = target, true
		return l, nil
	}
	body := raw
	if parts := nthSuffix().FindStringSubmatch(raw); parts != nil {
		body = parts[1]
		l.Nth, _ = strconv.Atoi(parts[2]) // the pattern allows only digits
	}
	first, rest, _ := strings.Cut(body, " ")
	switch parts := attributeForm().FindStringSubmatch(body); {
	case raw == "":
		return l, errors.New("is empty")
	case foreignUID().MatchString(raw):
		return l, ErrNotUID
	case strings.HasPrefix(strings.ToLower(body), "css="):
		l.CSS = strings.TrimSpace(body[len("css="):])
		return l, checkSelector(l.CSS)
	case parts != nil:
		l.Role, l.Attribute, l.Name = parts[1], parts[2], parts[3]
		if strings.HasPrefix(l.Name, `"`) {
			return l, unquote(l.Name, &l.Name)
		}
	case strings.HasPrefix(body, `"`):
		return l, unquote(body, &l.Text)
	case IsRole(first) && strings.HasPrefix(rest, `"`):
		return l, errors.New(`is not a role and a name. Write it as button "Save", or as button "Save" #2 for the second`)
	case slices.Contains(bareRoles, body):
		l.Role = body
	default:
		l.Text, l.Nth = raw, 0
	}
	return l, nil
}

// WithQuotes reads a text as a target whose quotes a shell has removed: `button Save` or `Save #2`. It returns "" if the text is neither.
func (l Locator) WithQuotes() string {
	name, nth := l.Text, ""
	if parts := nthSuffix().FindStringSubmatch(name); parts != nil {
		name, nth = parts[1], " #"+parts[2]
	} else if l.Nth > 0 {
		nth = fmt.Sprint(" #", l.Nth)
	}
	if role, rest, ok := strings.Cut(name, " "); ok && IsRole(role) {
		return role + " " + Quote(rest) + nth
	}
	if name == l.Text {
		return ""
	}
	return Quote(name) + nth
}

func unquote(quoted string, into *string) error {
	if json.Unmarshal([]byte(quoted), into) != nil || *into == "" {
		return errors.New(`has an unclosed or empty quotation. Write a text as "Save", with \" for a quote inside it`)
	}
	return nil
}

// checkSelector finds the mistakes that need no browser. Only the page can judge the rest.
func checkSelector(selector string) error {
	var open []rune
	escaped := false
	for _, r := range selector {
		inQuotes := len(open) > 0 && (open[len(open)-1] == '"' || open[len(open)-1] == '\'')
		switch closer := strings.IndexRune(`(["'`, r); {
		case escaped, r == '\\':
			escaped = !escaped
		case len(open) > 0 && r == open[len(open)-1]:
			open = open[:len(open)-1]
		case inQuotes:
		case closer >= 0:
			open = append(open, rune(`)]"'`[closer]))
		case strings.ContainsRune(")]{}", r):
			return fmt.Errorf("is not a CSS selector: %c is out of place", r)
		}
	}
	if selector == "" || len(open) > 0 || strings.ContainsAny(selector[len(selector)-1:], ">+~,.#:") && !strings.Contains(selector, `\`) {
		return errors.New("is not a complete CSS selector")
	}
	return nil
}

// Tiers returns the lines that match, in groups from the most exact to the least. It finds nothing for CSS.
func (l Locator) Tiers(root *Node) (tiers [][]*Node) {
	if l.HasName {
		tiers = append(tiers, l.Matches(root))
	}
	for _, matches := range l.tests() {
		var found []*Node
		root.Walk(func(n *Node) {
			if n.Role != "RootWebArea" && matches(n) {
				found = append(found, n)
			}
		})
		tiers = append(tiers, found)
	}
	return slices.DeleteFunc(tiers, func(found []*Node) bool { return len(found) == 0 })
}

func (l Locator) tests() []func(*Node) bool {
	hasRole := func(n *Node) bool {
		return l.Role == "" || strings.EqualFold(n.Role, l.Role) || l.Role == "text" && n.isText() || l.Role == "dialog" && n.Role == "alertdialog"
	}
	switch {
	case l.HasName:
		return []func(*Node) bool{func(n *Node) bool { return hasRole(n) && isBadged(n.Name, l.Name) }}
	case l.Attribute != "":
		return []func(*Node) bool{
			func(n *Node) bool { return hasRole(n) && n.Attributes[l.Attribute] == l.Name },
			func(n *Node) bool {
				return hasRole(n) && l.Attribute == "hint" && hasClasses(n.Attributes["hint"], l.Name)
			},
			func(n *Node) bool { return hasRole(n) && containsWords(fold(n.Attributes[l.Attribute]), fold(l.Name)) },
		}
	case l.Role != "":
		return []func(*Node) bool{hasRole, func(n *Node) bool { return fold(n.Name) == l.Role }}
	case l.Text == "":
		return nil
	}
	needle := fold(l.Text)
	return []func(*Node) bool{
		func(n *Node) bool { return n.Name == l.Text },
		func(n *Node) bool {
			return fold(n.Name) == needle || n.Role == "row" && slices.Contains(strings.Split(fold(n.Name), " | "), needle)
		},
		func(n *Node) bool {
			return isBadged(n.Name, l.Text) || slices.ContainsFunc([]string{"hint", "placeholder", "value"}, func(name string) bool { return fold(n.Attributes[name]) == needle })
		},
		func(n *Node) bool { return containsWords(fold(n.Name), needle) },
		func(n *Node) bool { return n.isRow() && hasParts(n, needle) },
	}
}

// hasClasses reports whether a hint such as ".icon.trash" has every class of another.
func hasClasses(hint, wanted string) bool {
	have := strings.Split(hint, ".")
	return strings.HasPrefix(hint, ".") && len(wanted) > 1 && !slices.ContainsFunc(strings.Split(wanted, "."), func(class string) bool { return !slices.Contains(have, class) })
}

// hasParts reports whether a row shows a text that runs over several of its lines, as in the compact form: "Inbox | 3".
func hasParts(row *Node, needle string) bool {
	joined := func(text string) string { return fold(strings.ReplaceAll(text, "|", " ")) }
	return containsWords(joined(Text(row)), joined(needle))
}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) }

// isBadged reports whether a name is the wanted one with only signs or a count added, as in "Inbox (3)" or "+ New".
func isBadged(name, wanted string) bool {
	words := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isWordPart(r) })
	}
	if wanted == "" || !containsWords(fold(name), fold(wanted)) {
		return false
	}
	have, want := words(name), words(wanted)
	hasCount := len(have) == len(want)+1 && strings.Trim(have[len(want)], "0123456789") == ""
	return len(want) > 0 && (len(have) == len(want) || hasCount && strings.Trim(want[len(want)-1], "0123456789") != "")
}

// containsWords is strings.Contains, except that "Order 1" is not in "Order 12". Scripts that write no spaces match anywhere.
func containsWords(text, needle string) bool {
	joins := func(before, after string) bool {
		a, b := []rune(before[max(0, len(before)-4):]), []rune(after[:min(len(after), 4)])
		return len(a) > 0 && len(b) > 0 && isWordPart(a[len(a)-1]) && isWordPart(b[0]) && !unicode.In(b[0], unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	}
	for from := 0; from < len(text); {
		i := strings.Index(text[from:], needle)
		if i < 0 {
			return false
		}
		if from += i; !joins(text[:from], needle) && !joins(needle, text[from+len(needle):]) {
			return true
		}
		from++
	}
	return false
}

// Similar returns the controls that share the most words with a locator that matches nothing.
func (l Locator) Similar(root *Node) (similar []*Node) {
	words := strings.FieldsFunc(strings.ToLower(l.Name+" "+l.Text), func(r rune) bool { return !isWordPart(r) })
	best := 1
	root.Walk(func(n *Node) {
		name, shared := strings.ToLower(n.Name), 0
		for _, word := range words {
			if len(word) > 2 && strings.Contains(name, word) {
				shared++
			}
		}
		if shared > best && n.Control {
			best, similar = shared, nil
		}
		if shared == best && n.Control {
			similar = append(similar, n)
		}
	})
	return similar
}

// Preferred narrows several matches to those that can be meant: what is visible and not behind a backdrop, fields or controls, and the innermost.
func Preferred(matches []*Node, wantsField bool) []*Node {
	matches = slices.DeleteFunc(slices.Clone(matches), func(n *Node) bool { return n.has("invisible") && !n.Control }) // a control may appear on hover
	narrow := func(keep func(*Node) bool) {
		if kept := slices.DeleteFunc(slices.Clone(matches), func(n *Node) bool { return !keep(n) }); len(kept) > 0 {
			matches = kept
		}
	}
	narrow(func(n *Node) bool { return !n.has("invisible") })
	narrow(func(n *Node) bool { return n.Front })
	narrow(func(n *Node) bool { return wantsField && slices.Contains(fieldRoles, n.Role) })
	narrow(func(n *Node) bool { return n.Control })
	isMatch := map[*Node]bool{}
	for _, n := range matches {
		isMatch[n] = true
	}
	narrow(func(n *Node) bool {
		holdsAnother := false
		n.Walk(func(inner *Node) { holdsAnother = holdsAnother || inner != n && isMatch[inner] })
		return !holdsAnother
	})
	return matches
}

// PreferClickable narrows several plain texts to those that are part of a control, as a menu item's label is.
func PreferClickable(root *Node, matches []*Node) []*Node {
	if len(matches) < 2 {
		return matches
	}
	inControl := map[*Node]bool{}
	root.Walk(func(n *Node) {
		for _, child := range n.Children {
			inControl[child] = n.Control || inControl[n]
		}
	})
	if kept := slices.DeleteFunc(slices.Clone(matches), func(n *Node) bool { return !n.Control && !inControl[n] }); len(kept) > 0 {
		return kept
	}
	return matches
}

var fieldRoles = strings.Fields("textbox searchbox combobox listbox checkbox radio switch slider spinbutton Date DateTime InputTime ColorWell")

// OptionsNamed returns the options that have this name, as exactly as any does. With loosely, a name may also just contain it.
func OptionsNamed(options []*Node, name string, loosely bool) []*Node {
	tests := Locator{Text: name}.tests()
	if !loosely {
		tests = tests[:2]
	}
	for _, matches := range tests {
		if found := slices.DeleteFunc(slices.Clone(options), func(n *Node) bool { return !matches(n) }); len(found) > 0 {
			return Preferred(found, false)
		}
	}
	return nil
}
