package chrome

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// DefaultProfile is a browser's default user data folder, which holds the user's everyday profile.
type DefaultProfile struct {
	Name    string
	Channel string
	Dir     string
}

// DefaultProfiles lists the default user data folders in order of preference, whether or not they exist.
func DefaultProfiles() (all []DefaultProfile) {
	home, _ := os.UserHomeDir() // on failure, no folder is found
	for _, b := range []struct{ name, channel, linux, darwin, windows string }{
		{"Chrome", "stable", "google-chrome", "Google/Chrome", "Google/Chrome"},
		{"Chromium", "stable", "chromium", "Chromium", "Chromium"},
		{"Edge", "stable", "microsoft-edge", "Microsoft Edge", "Microsoft/Edge"},
		{"Brave", "stable", "BraveSoftware/Brave-Browser", "BraveSoftware/Brave-Browser", "BraveSoftware/Brave-Browser"},
		{"Chrome Beta", "beta", "google-chrome-beta", "Google/Chrome Beta", "Google/Chrome Beta"},
		{"Chrome Dev", "dev", "google-chrome-unstable", "Google/Chrome Dev", "Google/Chrome Dev"},
		{"Chrome Canary", "canary", "google-chrome-canary", "Google/Chrome Canary", "Google/Chrome SxS"},
	} {
		dir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), b.linux)
		switch runtime.GOOS {
		case "darwin":
			dir = filepath.Join(home, "Library", "Application Support", b.darwin)
		case "windows":
			dir = filepath.Join(os.Getenv("LOCALAPPDATA"), b.windows, "User Data")
		}
		all = append(all, DefaultProfile{b.name, b.channel, dir})
	}
	return all
}

// ActiveEndpoint returns the WebSocket URL from the profile's DevToolsActivePort file, or "".
func ActiveEndpoint(profile string) string {
	content, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort")) // missing while debugging is off
	if words := strings.Fields(string(content)); len(words) == 2 && strings.Trim(words[0], "0123456789") == "" && words[1][0] == '/' {
		return "ws://127.0.0.1:" + words[0] + words[1]
	}
	return ""
}
