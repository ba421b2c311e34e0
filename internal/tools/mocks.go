package tools

import (
	"cmp"
	"context"
	"strings"

	"cdmcp-mux/internal/base/feature"
	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/tab/netmock"
)

func mockTools() []*Tool {
	mocks := needs(config.NetworkMocks)
	return []*Tool{
		{Name: "mock_network", Description: "Answer the page's matching requests from body or upstream; with neither, list its mocks.",
			Needs: mocks, page: readLocked, run: handle(mockNetwork)},
		{Name: "remove_network_mock", Description: "Remove the mocks with this route and resourceType, or all.",
			Needs: mocks, page: readLocked, run: handle(removeNetworkMock)},
	}
}

// mockFilter is the arguments that select mocks.
type mockFilter struct {
	Route        string `json:"route,omitempty" help:"Such as https://example.com/api/*"`
	ResourceType string `json:"resourceType,omitempty" enum:"document,stylesheet,image,media,font,script,texttrack,xhr,fetch,prefetch,eventsource,manifest,signedexchange,ping,cspviolationreport,preflight,fedcm,other"`
}

func (f mockFilter) key() netmock.Key {
	return netmock.Key{Route: strings.TrimSpace(f.Route), ResourceType: f.ResourceType}
}

type mockArguments struct {
	mockFilter
	Body     files.Path `json:"body,omitzero" path:"read" help:"A local file's path"`
	Upstream string     `json:"upstream,omitempty" url:"request" help:"A URL to fetch instead"`
}

func (args *mockArguments) prepare(config.Options) error {
	if args.Upstream != "" && !args.Body.IsZero() {
		return invalid("upstream", "cannot go with body")
	}
	return nil
}

func (args *mockArguments) source(ctx context.Context, c *call) (netmock.Source, error) {
	if args.Upstream == "" {
		return netmock.File(ctx, c.session.Policy.Files, args.Body)
	}
	source, err := netmock.Upstream(args.Upstream, c.session.Options, c.session.Policy.SiteError)
	if err != nil {
		return nil, invalid("upstream", "%v", err)
	}
	return source, nil
}

func mockNetwork(ctx context.Context, c *call, args mockArguments) error {
	set, key := feature.Get[netmock.Set](&c.tab.Features), args.key()
	if args.Body.IsZero() && args.Upstream == "" {
		addMocks(&c.body, set.List(key))
		return nil
	}
	source, err := args.source(ctx, c)
	if err != nil {
		return err
	}
	key.Route = cmp.Or(key.Route, netmock.AnyURL)
	mock, err := netmock.New(key, source)
	if err != nil {
		return invalid("route", "%v", err)
	}
	if err := set.Add(ctx, c.tab, mock); err != nil {
		return err
	}
	c.header.add("Network mock configured, for requests from now on. The page's cache is off while it has mocks.")
	addMocks(&c.body, set.List(key)[:1])
	return nil
}

func addMocks(to *lines, mocks []netmock.Mock) {
	if len(mocks) == 0 {
		to.add("No network mocks match.")
	}
	for _, m := range mocks {
		name := m.Route
		if m.ResourceType != "" {
			name += " [" + m.ResourceType + "]"
		}
		to.add("%s -> %s", name, m.Source)
		to.add("  Since configured: %d hits, %d errors.", m.Hits, m.Errors)
		if m.LastError != nil {
			to.add("  Last error: %s", text.Cut(m.LastError.Error(), 500, "…"))
		}
	}
}

func removeNetworkMock(ctx context.Context, c *call, args mockFilter) error {
	set := feature.Get[netmock.Set](&c.tab.Features)
	removed, err := set.Remove(ctx, c.tab, args.key())
	c.header.add("Removed %s.", text.Count(removed, "network mock"))
	if left := set.List(netmock.Key{}); removed == 0 && len(left) > 0 {
		c.body.add("A route must be spelled as it was given. The page has these:")
		addMocks(&c.body, left)
	}
	return err
}
