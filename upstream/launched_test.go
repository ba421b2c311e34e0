package upstream

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"

	"cdmcp-mux/internal/browser/chrome"
	"cdmcp-mux/internal/config"
)

func TestNoLaunchIsPlannedInAnEverydayProfile(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	for _, daily := range chrome.DailyProfiles() {
		request := Request{Launch: config.Launch{Channel: "stable", UserDataDir: daily.Dir}}
		_, err := NewPool(slog.New(slog.DiscardHandler)).Acquire(t.Context(), request, "test")
		assert.ErrorContains(t, err, "everyday")
		assert.Equal(t, daily.Dir, request.Profile())
	}
}
