package netmock

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRoutes(t *testing.T) {
	for _, row := range []struct {
		route, url string
		matches    bool
	}{
		{AnyURL, "http://[::1]:8080/a?b", true},
		{"*", "https://a.test/", true},
		{"https://A.test", "https://a.test/any/path?q", true},
		{"https://a.test/app.js", "https://a.test/app.js?v=1", true},
		{"https://a.test/app.js", "https://a.test/app.json", false},
		{"https://a.test/app.js", "https://a.test:8443/app.js", false},
		{"https://a.test/app.js", "http://a.test/app.js", false},
		{"https://a.test:443/", "https://a.test/", true},
		{"http://localhost:*/x", "http://localhost:3000/x", true},
		{"*://*/x", "http://localhost:3000/x", true},
		{"https://*.a.test/*", "https://www.a.test/x", true},
		{"https://*.a.test/*", "https://b.test/www.a.test/x", false},
		{"https://a.test/s?q=*", "https://a.test/s?q=1", true},
		{"https://a.test/s?q=*", "https://a.test/s?r=1", false},
		{"https://a.test/é b", "https://a.test/%C3%A9%20b", true},
		{"*.png", "https://a.test/i/a.png?v=1", true},
		{"*.png", "https://a.test/i?name=a.png", false},
	} {
		route, err := parseRoute(row.route)
		require.NoError(t, err, row.route)
		assert.Equal(t, row.matches, route.matches(row.url), "%s on %s", row.route, row.url)
	}
}
