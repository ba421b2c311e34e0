package hostname

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOfReadsWhatPeoplePaste(t *testing.T) {
	for pasted, host := range map[string]string{
		"HTTPS://ada:pw@Docs.Example.com:8443/a%zz?b": "docs.example.com",
		"example.com/next?to=https://other.example":   "example.com",
		"*.example.com.": "example.com",
		"BÜCHER.example": "xn--bcher-kva.example",
		"ｅｘａｍｐｌｅ.org":    "example.org",
		"my_host:3000":   "my_host",
		"127.1":          "127.0.0.1",
		"[0::1]:80":      "::1",
		"::1":            "::1",
	} {
		assert.Equal(t, host, Of(pasted), pasted)
	}
}

func TestOfRefusesWhatWouldMatchNoSite(t *testing.T) {
	for _, pasted := range []string{"", "*", "a.example,b.example", "a.example b.example", `"a.example"`, "<a.example>", "a.example;", "ex*.com", "https:/a.example", "a.example:deny", "file:///etc"} {
		assert.Empty(t, Of(pasted), pasted)
	}
}
