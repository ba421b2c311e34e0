package chrome

import (
	"cmp"
	"runtime"
	"strings"
)

// withUTF8FileNames adds a UTF-8 character set to an environment that has none, as when an MCP client passes on no LANG.
// Chromium on Linux converts file names by the locale, and without one it cannot read or write a name that is not ASCII.
func withUTF8FileNames(env []string) []string {
	if runtime.GOOS != "linux" {
		return env
	}
	values := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	locale := strings.ToLower(cmp.Or(values["LC_ALL"], values["LC_CTYPE"], values["LANG"]))
	switch {
	case strings.Contains(locale, "utf-8"), strings.Contains(locale, "utf8"):
		return env
	case values["LC_ALL"] == "C", values["LC_ALL"] == "POSIX": // LC_ALL overrides LC_CTYPE
		return append(env, "LC_ALL=C.UTF-8")
	default:
		return append(env, "LC_CTYPE=C.UTF-8") // unlike LANG, it leaves the browser's language alone
	}
}
