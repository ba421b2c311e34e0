package netmock

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProxyRules(t *testing.T) {
	target := &url.URL{Scheme: "https", Host: "a.test"}
	for rules, want := range map[string]string{
		"": "<nil>", "direct://": "<nil>", "http=p:1": "<nil>",
		"p:1": "http://p:1", "p:1,q:2": "http://p:1", "socks://p:1": "socks5://p:1",
		"http=p:1;https=q:2": "http://q:2", "socks=socks5://s:3;http=p:1": "socks5://s:3",
	} {
		proxy, err := proxyFor(rules, target)
		require.NoError(t, err, rules)
		assert.Equal(t, want, fmt.Sprint(proxy), rules)
	}
	_, err := proxyFor("socks4://p:1", target)
	require.Error(t, err, "a proxy that cannot be used must not mean a direct connection")
}
