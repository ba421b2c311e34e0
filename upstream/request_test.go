package upstream

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cdmcp-mux/internal/browser/chrome"
	"cdmcp-mux/internal/config"
)

func TestNoLaunchIsPlannedInAnEverydayProfile(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for _, daily := range chrome.DailyProfiles() {
		request := Request{Launch: config.Launch{Channel: "stable", UserDataDir: daily.Dir}}
		assert.ErrorContains(t, request.plan().err, "everyday")
		assert.Equal(t, daily.Dir, request.Profile())
	}
}
