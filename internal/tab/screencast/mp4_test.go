package screencast

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/testkit/browsertest"
)

func TestMain(m *testing.M) { browsertest.Main(m) }

func TestAFlushBeforeTheFirstPictureIsNoFailure(t *testing.T) {
	page, _ := browsertest.Page(t, "data:text/html,<h1>At rest")
	recorder, file := &MP4{Page: page, Slot: new(Slot), FPS: 1}, new(bytes.Buffer)
	require.NoError(t, recorder.Start(t.Context()))
	require.NoError(t, recorder.Flush(t.Context(), file))
	if err := recorder.Finish(t.Context(), file); err != nil {
		assert.ErrorIs(t, err, errNoPicture)
	} else {
		assert.Contains(t, file.String(), "mdat")
	}
}
