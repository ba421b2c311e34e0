package e2e

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func init() {
	// Each step is real work for a browser. The command line can still ask for more.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3", "rapid.steps": "15", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

func TestAfterAnySequenceEachPageHasOneOwner(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), serve(t, routes{"/page/": "<p>A page"})
	m.succeeds(t, "open", site.URL+"/page/", "--session", "first") // from now on the browser has a spare tab
	m.succeeds(t, "end", "--session", "first")
	pages := 0
	newURL := func() string {
		pages++
		return fmt.Sprintf("%s/page/%d", site.URL, pages)
	}
	rapid.Check(t, func(r *rapid.T) {
		var clients []*client
		owned := map[*client][]string{}
		pick := func(r *rapid.T) (*client, int) {
			if len(clients) == 0 {
				r.Skip()
			}
			i := rapid.IntRange(0, len(clients)-1).Draw(r, "client")
			return clients[i], i
		}
		pickPage := func(r *rapid.T, c *client) (id int, url string) {
			page := rapid.SampledFrom(c.session().Pages).Draw(r, "page")
			return page.ID, page.URL
		}
		open := func(c *client) {
			url := newURL()
			c.open(url)
			owned[c] = append(owned[c], url)
		}
		r.Repeat(map[string]func(*rapid.T){
			"connect": func(*rapid.T) {
				clients = append(clients, m.connect(t))
				open(clients[len(clients)-1])
			},
			"open": func(r *rapid.T) {
				c, _ := pick(r)
				open(c)
			},
			"popup": func(r *rapid.T) {
				c, _ := pick(r)
				id, _ := pickPage(r, c)
				url, features := newURL(), rapid.SampledFrom([]string{"", "noopener", "popup"}).Draw(r, "features")
				c.ok("evaluate_script", args{"pageId": id, "function": fmt.Sprintf("() => { open(%q, '', %q) }", url, features)})
				owned[c] = append(owned[c], url)
			},
			"close": func(r *rapid.T) {
				c, _ := pick(r)
				id, url := pickPage(r, c)
				if c.ok("close_page", args{"pageId": id}); len(owned[c]) > 1 {
					owned[c] = slices.DeleteFunc(owned[c], func(other string) bool { return other == url })
				}
			},
			"disconnect": func(r *rapid.T) {
				c, i := pick(r)
				c.Kill()
				clients = slices.Delete(clients, i, i+1)
				delete(owned, c)
			},
			"": func(*rapid.T) { m.awaitOwnership(t, owned) },
		})
		for _, c := range clients {
			require.NoError(t, c.Leave())
		}
	})
}

// awaitOwnership waits until each session has just these pages, and Chrome no others but its spare.
func (m *mux) awaitOwnership(t *testing.T, owned map[*client][]string) {
	t.Helper()
	want, count := map[string][]string{}, 1
	for c, urls := range owned {
		want[c.dir], count = urls, count+len(urls)
	}
	eventually(t, fmt.Sprint("the pages are ", want), func() bool {
		status, got := m.status(t), map[string][]string{}
		for _, s := range status.Sessions {
			for _, page := range s.Pages {
				got[s.Cwd] = append(got[s.Cwd], page.URL)
			}
		}
		return maps.EqualFunc(want, got, slices.Equal) && status.Browsers[0].Tabs == count
	})
}
