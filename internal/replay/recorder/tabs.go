package recorder

import (
	"cmp"
	"fmt"
	"strings"
)

// In milliseconds, how long after an action it may still be what opens a popup, or moves through the history.
const (
	popupDelay    = 5000
	traverseDelay = 500
)

// tab is what a replay will have of one of the person's tabs.
type tab struct {
	number  int // in the order of opening, from 1
	history []string
	at      int
	// acted and moved are the times of its last action and navigation.
	acted, moved float64
	scripted     bool
}

func (t *tab) push(url string) {
	if t.history[t.at] != url {
		t.history, t.at = append(t.history[:t.at+1], url), t.at+1
	}
}

// traverse finds the URL beside the current entry. Chrome does not say which way the person went.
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

func (c *compiler) choose(t *tab) {
	if c.selected != t {
		c.add(Event{Kind: front}, fmt.Sprint("select ", t.number))
	}
	c.selected, c.inFront = t, t
}

func (c *compiler) number(e Event) *tab {
	c.opened++
	c.tabs[e.Tab] = &tab{number: c.opened, history: []string{e.URL}}
	return c.tabs[e.Tab]
}

// move follows a navigation, or a tab's coming and going.
func (c *compiler) move(e Event) {
	t := c.tabs[e.Tab]
	if t == nil {
		c.meet(e)
		return
	}
	switch e.Kind {
	case scripted:
		t.scripted = true
		return
	case front:
		c.inFront = t
		return
	case closed:
		c.add(e, fmt.Sprint("close ", t.number))
		delete(c.tabs, e.Tab)
		c.selected, c.inFront = nil, nil
	case arrive:
		t.push(e.URL)
	case redirect:
		t.history[t.at] = e.URL
	case visit:
		t.push(e.URL)
		c.goTo(t, e)
	case reload:
		if !t.scripted {
			c.choose(t)
			c.add(e, "nav reload")
		}
	case traverse:
		c.retrace(t, e)
	}
	t.moved, t.scripted = e.Time, false
}

func (c *compiler) retrace(t *tab, e Event) {
	if t.history[t.at] == e.URL {
		return
	}
	switch direction := t.traverse(e.URL); {
	case t.scripted:
	case direction == "" || t.acted > t.moved && e.Time-t.acted < traverseDelay: // the address is right whoever has caused it
		c.goTo(t, e)
	default:
		c.choose(t)
		c.add(e, "nav "+direction)
	}
}

func (c *compiler) goTo(t *tab, e Event) {
	if isWeb(e.URL) {
		c.choose(t)
		c.add(Event{Kind: visit, URL: cmp.Or(e.Asked, e.URL)}, "nav")
	}
}

// meet starts on a tab that the script does not have yet.
func (c *compiler) meet(e Event) {
	opener := c.tabs[e.Opener]
	switch {
	case e.Kind == popup && opener != nil && opener.acted > 0 && e.Time-opener.acted < popupDelay:
		opener.acted = 0
		c.number(e)
	case (e.Kind == visit || e.Kind == popup && opener != nil || e.Kind == reload || e.Kind == traverse) && isWeb(e.URL):
		c.selected = c.number(e)
		c.inFront = c.selected
		c.add(Event{Kind: visit, URL: cmp.Or(e.Asked, e.URL)}, "open")
	}
}

func isWeb(url string) bool {
	return strings.HasPrefix(url, "http://") || strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "file://")
}
