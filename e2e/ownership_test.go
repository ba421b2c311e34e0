package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"cdmcp-mux/internal/testkit/agent"
)

func TestEightClientsAtOnceShareOneBrowser(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), markers(t)
	var opening []<-chan agent.Result
	for i := range 8 {
		opening = append(opening, m.connect(t).later(bounded(t), "new_page", args{"url": fmt.Sprint(site.URL, "/m/own", i)}))
	}
	for i, opened := range opening {
		assert.Contains(t, receive(t, opened).Text, fmt.Sprintf("## Pages\n1: own%[1]d (%[2]s/m/own%[1]d) [selected]\nVerdict: succeeded", i, site.URL))
	}
	status := m.status(t)
	assert.Len(t, status.Browsers, 1)
	assert.Len(t, status.Sessions, 8)
}

func TestInterleavedCallsAnswerFromThePageNamed(t *testing.T) {
	t.Parallel()
	c, site := connect(t), markers(t)
	var pages errgroup.Group
	for _, id := range []int{c.open(site.URL + "/m/a"), c.open(site.URL + "/m/b")} {
		pages.Go(func() error {
			for round := range 8 {
				word := fmt.Sprintf("page%dround%d", id, round)
				if _, err := c.Do(bounded(t), "navigate_page", args{"pageId": id, "url": site.URL + "/m/" + word}); err != nil {
					return err
				}
				snapshot, err := c.Do(bounded(t), "take_snapshot", args{"pageId": id})
				if err != nil {
					return err
				}
				assert.Contains(t, snapshot, `heading "`+word+`"`)
			}
			return nil
		})
	}
	require.NoError(t, pages.Wait())
}

func TestNoMarkerReachesAnotherClient(t *testing.T) {
	t.Parallel()
	site, marker := markers(t), regexp.MustCompile(`client(\d)`)
	rounds := sized(13, 50)
	var clients sync.WaitGroup
	for i := range 4 {
		c := connect(t)
		c.ok("list_pages", nil)
		clients.Go(func() {
			for round := range rounds {
				opened, errOpen := c.Do(bounded(t), "new_page", args{"url": fmt.Sprintf("%s/m/client%dround%d", site.URL, i, round)})
				snapshot, errSnapshot := c.Do(bounded(t), "take_snapshot", nil)
				closed, errClose := c.Do(bounded(t), "close_page", args{"pageId": agent.SelectedPage(opened)})
				if !assert.NoError(t, errOpen) || !assert.NoError(t, errSnapshot) || !assert.NoError(t, errClose) {
					break
				}
				assert.Contains(t, snapshot, fmt.Sprintf("client%dround%d", i, round))
				for _, seen := range marker.FindAllStringSubmatch(opened+snapshot+closed, -1) {
					assert.Equal(t, fmt.Sprint(i), seen[1])
				}
			}
		})
	}
	clients.Wait()
}

func TestStorageIsPerSessionAndPerContextName(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{"/": "<h1>App</h1>"})
	const whoIsThere = `document.cookie + '|' + localStorage.user`
	signIn := func(c *client, context, user string) {
		c.ok("new_page", args{"url": site.URL, "isolatedContext": context})
		require.Equal(t, `"|undefined"`, c.eval(whoIsThere))
		c.eval(fmt.Sprintf(`document.cookie = 'user=' + (localStorage.user = %q)`, user))
	}
	a, b := connect(t), connect(t)
	signIn(a, "", "a")
	signIn(b, "", "b")
	signIn(a, "work", "a-at-work")
	signIn(b, "work", "b-at-work")

	assert.Contains(t, a.ok("new_page", args{"url": site.URL, "isolatedContext": "work"}), "[selected] isolatedContext=work")
	assert.Equal(t, `"user=a-at-work|a-at-work"`, a.eval(whoIsThere))
	b.open(site.URL)
	assert.Equal(t, `"user=b|b"`, b.eval(whoIsThere))
}

func TestAnotherSessionsPageIDIsUnknown(t *testing.T) {
	t.Parallel()
	a, b, site := connect(t), connect(t), markers(t)
	a.open(site.URL + "/m/first")
	theirs := a.open(site.URL + "/m/second")
	b.open(site.URL + "/m/mine")

	for tool, arguments := range map[string]args{"select_page": {}, "close_page": {}, "take_snapshot": {}, "navigate_page": {"url": site.URL + "/m/stolen"}} {
		arguments["pageId"] = theirs
		foreign := b.fails(tool, arguments)
		arguments["pageId"] = 77
		assert.Equal(t, strings.Replace(b.fails(tool, arguments), "77", fmt.Sprint(theirs), 1), foreign)
	}
	assert.Contains(t, a.snapshot(), `heading "second"`)
	assert.NotContains(t, b.ok("list_pages", nil), "second")
}

func TestClientsComeAndGo(t *testing.T) {
	t.Parallel()
	site := markers(t)
	clients := []*client{connect(t), connect(t), connect(t)}
	for _, c := range clients {
		c.open(site.URL + "/m/before")
	}
	require.NoError(t, clients[1].Leave())
	clients[1] = connect(t)
	for _, c := range clients {
		assert.NotEmpty(t, c.tools())
		assert.Contains(t, c.ok("navigate_page", args{"url": site.URL + "/m/after"}), "1: after")
	}
}

func TestPopupsBelongToTheirOpener(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{
		"/":      `<button onclick="window.open('/popup')">Plain</button> <a href="{{other}}/popup" target="_blank" rel="noopener">Severed</a>`,
		"/popup": "<title>Popup</title><h1>Popped</h1>",
	})
	opener, neighbour := connect(t), connect(t)
	opener.open(site.URL)
	neighbour.open(site.URL)
	for i, control := range []string{`button "Plain"`, `link "Severed"`} {
		assert.Contains(t, opener.act("succeeded", "click", args{"uid": opener.uid(control)}), fmt.Sprintf("## Opened pages\n%d: Popup (", i+2))
		assert.Contains(t, opener.ok("take_snapshot", args{"pageId": i + 2}), "Popped")
	}
	assert.Equal(t, 1, agent.SelectedPage(opener.ok("list_pages", nil)))
	assert.NotContains(t, neighbour.ok("list_pages", nil), "Popup")
}

func TestASessionGetsABlankPageWhenItNeedsOne(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "## Pages\n1: about:blank [selected]", connect(t).ok("list_pages", nil))
	assert.Equal(t, `"about:blank"`, connect(t).eval("location.href"))
	assert.Contains(t, connect(t).ok("take_snapshot", args{"pageId": 1}), "about:blank")
}

func TestALostSelectionHitsNoOtherPage(t *testing.T) {
	t.Parallel()
	const button = `<button onclick="document.title = 'Clicked'">Go</button>`
	c := connect(t)
	c.open(serve(t, routes{"/": button, "/popup": button}).URL)
	c.eval(`void (window.popup = open('/popup'))`)
	c.ok("select_page", args{"pageId": 2})
	uid := c.uid(`button "Go"`)
	c.ok("evaluate_script", args{"pageId": 1, "function": "() => popup.close()"})
	eventually(t, "the popup has closed", func() bool { return len(c.session().Pages) == 1 })

	for range 2 {
		assert.Contains(t, c.fails("click", args{"uid": uid}), "the selected page (2) has been closed, and nothing was done")
	}
	list := c.ok("list_pages", nil)
	assert.Contains(t, list, "Note: page 2, which was selected, has been closed")
	assert.NotContains(t, list, "Clicked")
	assert.Equal(t, 3, c.open("about:blank"), "ids are never reused")
}

func TestTheLastPageStaysOpen(t *testing.T) {
	t.Parallel()
	c := onPage(t, "<title>Only</title>")
	assert.Regexp(t, `^The last page was not closed.*\n## Pages\n1: Only `, c.ok("close_page", args{"pageId": 1}))
}

func TestAFailedNewPageLeavesTheSelection(t *testing.T) {
	t.Parallel()
	c := onPage(t, "<h1>Kept</h1>")
	assert.Contains(t, c.fails("new_page", args{"url": "http://nowhere.invalid/"}), "net::ERR_NAME_NOT_RESOLVED")
	assert.Contains(t, c.snapshot(), "Kept")
	assert.Len(t, c.session().Pages, 1)
}

func TestTabsWorkInTheBackground(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{"/{shade}": func(w http.ResponseWriter, r *http.Request) {
		html(fmt.Sprintf(`<body style="background: rgb(%s 0 0)"><button onclick="requestAnimationFrame(() => this.textContent = 'Drawn')">Draw</button>`, r.PathValue("shade")))(w, r)
	}})
	c := connect(t)
	uids := map[int]string{}
	for range 5 {
		id := c.open(fmt.Sprint(site.URL, "/", 40*(len(uids)+1)))
		uids[id] = c.uid(`button "Draw"`)
	}
	shots, clicks := map[int]<-chan agent.Result{}, map[int]<-chan agent.Result{}
	for id, uid := range uids {
		shots[id] = c.later(bounded(t), "take_screenshot", args{"pageId": id})
		clicks[id] = c.later(bounded(t), "click", args{"pageId": id, "uid": uid, "includeSnapshot": true})
	}
	for id := range uids {
		red, _, _, _ := picture(t, receive(t, shots[id])).At(300, 300).RGBA()
		assert.EqualValues(t, 40*id, red>>8)
		assert.Contains(t, receive(t, clicks[id]).Text, `button "Drawn"`)
	}
}

func TestLeavingClosesTabsAndContexts(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	site := serve(t, routes{"/": `<script>onbeforeunload = e => e.preventDefault()</script><button onclick="alert('stuck')">Alert</button>`})
	stays := m.connect(t)
	stays.open(site.URL)
	settled := func() bool { // the one that stays, and the spare
		status := m.status(t)
		return len(status.Sessions) == 1 && status.Browsers[0].Contexts == 2 && status.Browsers[0].Tabs == 2
	}
	for _, leave := range []func(*client){func(c *client) { require.NoError(t, c.Leave()) }, (*client).Kill} {
		c := m.connect(t)
		c.ok("new_page", args{"url": site.URL, "isolatedContext": "more"})
		c.open(site.URL)
		c.ok("click", args{"uid": c.uid("Alert")})
		require.False(t, settled())
		leave(c)
		eventually(t, "its tabs and contexts have gone", settled)
	}
	assert.Contains(t, stays.snapshot(), "Alert")
}
