package recorder

import (
	"cmp"
	"fmt"
	"strings"
)

// How many milliseconds after an action a popup or a history traversal is attributed to that action.
const (
	popupDelay    = 5000
	traverseDelay = 500
)

// tab models one of the user's tabs as a replay will see it.
type tab struct {
	number  int // in the order of opening, from 1
	history []string
	at      int
	// The times of the last action and the last navigation.
	lastAction, lastNavigation float64
	scripted                   bool
}

func (t *tab) push(url string) {
	if t.history[t.at] != url {
		t.history, t.at = append(t.history[:t.at+1], url), t.at+1
	}
}

// traverse infers the direction from the adjacent history entries, because Chrome does not report it.
func (t *tab) traverse(url string) (direction string) {
	switch {
	case t.at > 0 && t.history[t.at-1] == url:
		t.at--
		return "back"
	case t.at+1 < len(t.history) && t.history[t.at+1] == url:
		t.at++
		return "forward"
	}
	t.push(url)
	return ""
}

func (c *compiler) add(e Event, command string) {
	c.steps = append(c.steps, step{Event: e, command: command})
}

func (c *compiler) selectTab(t *tab) {
	if c.selected != t {
		c.add(Event{Kind: front}, fmt.Sprint("select ", t.number))
	}
	c.selected, c.active = t, t
}

func (c *compiler) number(e Event) *tab {
	c.opened++
	c.tabs[e.Tab] = &tab{number: c.opened, history: []string{e.URL}}
	return c.tabs[e.Tab]
}

// tabEvent handles a navigation, or a tab being opened, activated or closed.
func (c *compiler) tabEvent(e Event) {
	t := c.tabs[e.Tab]
	if t == nil {
		c.newTab(e)
		return
	}
	switch e.Kind {
	case scripted:
		t.scripted = true
		return
	case front:
		c.active = t
		return
	case closed:
		c.add(e, fmt.Sprint("close ", t.number))
		delete(c.tabs, e.Tab)
		c.selected, c.active = nil, nil
	case arrive:
		t.push(e.URL)
	case redirect:
		t.history[t.at] = e.URL
	case visit:
		t.push(e.URL)
		c.goTo(t, e)
	case reload:
		if !t.scripted {
			c.selectTab(t)
			c.add(e, "nav reload")
		}
	case traverse:
		c.historyEvent(t, e)
	}
	t.lastNavigation, t.scripted = e.Time, false
}

func (c *compiler) historyEvent(t *tab, e Event) {
	if t.history[t.at] == e.URL {
		return
	}
	switch direction := t.traverse(e.URL); {
	case t.scripted:
	case direction == "" || t.lastAction > t.lastNavigation && e.Time-t.lastAction < traverseDelay: // navigating by URL is correct whether the user or the page caused it
		c.goTo(t, e)
	default:
		c.selectTab(t)
		c.add(e, "nav "+direction)
	}
}

func (c *compiler) goTo(t *tab, e Event) {
	if isWeb(e.URL) {
		c.selectTab(t)
		c.add(Event{Kind: visit, URL: cmp.Or(e.Asked, e.URL)}, "nav")
	}
}

// newTab handles the first event of a tab that the script does not have yet.
func (c *compiler) newTab(e Event) {
	opener := c.tabs[e.Opener]
	switch {
	case e.Kind == popup && opener != nil && opener.lastAction > 0 && e.Time-opener.lastAction < popupDelay:
		opener.lastAction = 0
		c.number(e)
	case (e.Kind == visit || e.Kind == popup && opener != nil || e.Kind == reload || e.Kind == traverse) && isWeb(e.URL):
		c.selected = c.number(e)
		c.active = c.selected
		c.add(Event{Kind: visit, URL: cmp.Or(e.Asked, e.URL)}, "open")
	}
}

func isWeb(url string) bool {
	return strings.HasPrefix(url, "http://") || strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "file://")
}
