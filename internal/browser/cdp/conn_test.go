package cdp_test

import (
	"context"
	"errors"
	"testing"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/browser"
	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/testkit/fakecdp"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func connect(t *testing.T) (*fakecdp.Browser, *cdp.Session) {
	fake := fakecdp.New(t)
	conn := cdp.NewConn(fake)
	t.Cleanup(conn.Close)
	return fake, conn.Root()
}

// roundTrip returns once the reader has handled all that the browser sent before.
func roundTrip(t *testing.T, root *cdp.Session) {
	t.Helper()
	require.NoError(t, cdp.Do(t.Context(), root, browser.GetVersion, cdptypes.Empty{}))
}

func TestARefusalReachesOnlyItsOwnCommand(t *testing.T) {
	for failing := range 4 {
		fake, root := connect(t)
		fake.FailNth(failing + 1)
		var replies []*cdp.Reply[target.CreateBrowserContextResult]
		for range 4 {
			replies = append(replies, cdp.Start(root, target.CreateBrowserContext, target.CreateBrowserContextParams{}))
		}
		var ids []cdptypes.BrowserContextID
		for i, reply := range replies {
			created, err := reply.Wait(t.Context())
			if assert.Equal(t, i == failing, cdp.Refused(err)); i == failing {
				assert.EqualError(t, err, "Target.createBrowserContext: failed on purpose")
			} else {
				ids = append(ids, created.BrowserContextID)
			}
		}
		assert.Equal(t, []cdptypes.BrowserContextID{"ID1", "ID2", "ID3"}, ids, "commands keep their order, and replies their commands")
	}
}

func TestAllReturnsTheFirstError(t *testing.T) {
	fake, root := connect(t)
	fake.FailNth(2)
	err := cdp.All(t.Context(),
		cdp.Start(root, browser.GetVersion, cdptypes.Empty{}), cdp.Start(root, page.StopLoading, cdptypes.Empty{}), cdp.Start(root, browser.GetVersion, cdptypes.Empty{}))
	assert.ErrorContains(t, err, "Page.stopLoading")
}

func TestAnUnansweredCommandEndsWithItsCause(t *testing.T) {
	givenUp := errors.New("given up")
	for cause, end := range map[error]func(*fakecdp.Browser, context.CancelCauseFunc){
		givenUp:             func(_ *fakecdp.Browser, cancel context.CancelCauseFunc) { cancel(givenUp) },
		cdp.ErrDisconnected: func(fake *fakecdp.Browser, _ context.CancelCauseFunc) { _ = fake.Close() },
		cdp.ErrDetached: func(fake *fakecdp.Browser, _ context.CancelCauseFunc) {
			fake.Emit("", "Target.detachedFromTarget", fakecdp.Object{"sessionId": "page"})
		},
	} {
		fake, root := connect(t)
		fake.Ignore("Page.stopLoading")
		frame := root.Child("page").Child("frame")
		ctx, cancel := context.WithCancelCause(t.Context())
		reply := cdp.Start(frame, page.StopLoading, cdptypes.Empty{})
		roundTrip(t, root) // it holds up no other command
		end(fake, cancel)
		err := reply.Err(ctx)
		assert.ErrorIs(t, err, cause)
		assert.False(t, cdp.Refused(err))
		cancel(nil)
	}
}

func TestEventsReachOnlyTheirSessionAndPrecedeLaterReplies(t *testing.T) {
	fake, root := connect(t)
	seen := map[string][]string{}
	for _, id := range []string{"a", "b"} {
		root.Child(target.SessionID(id)).Handle(func(event cdp.Event) {
			cdp.On(event, page.FrameNavigated, func(e *page.EventFrameNavigated) { seen[id] = append(seen[id], e.Frame.URL) })
		})
	}
	fake.Load("a", "one")
	fake.Load("unknown", "lost")
	fake.Emit("a", "Page.frameNavigated", fakecdp.Object{"frame": "of the wrong type"})
	fake.Load("b", "two")
	fake.Load("a", "three")
	roundTrip(t, root)
	assert.Equal(t, map[string][]string{"a": {"one", "three"}, "b": {"two"}}, seen)
}

func TestAPanicOnTheReaderLosesOnlyItsMessage(t *testing.T) {
	fake, root := connect(t)
	events := 0
	root.Child("page").Handle(func(cdp.Event) {
		events++
		panic("in a handler")
	})
	fake.Load("page", "url")
	_, err := root.Relay("Browser.getVersion", cdptypes.Empty{}, func(*cdproto.Message) { panic("in a reply's callback") })
	require.NoError(t, err)
	roundTrip(t, root)
	assert.Equal(t, 2, events)
}

// stuck is a browser that has stopped reading.
type stuck struct{ *fakecdp.Browser }

func (stuck) Write(ctx context.Context, _ *cdproto.Message) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestCommandsToAStuckBrowserAreBounded(t *testing.T) {
	conn := cdp.NewConn(stuck{fakecdp.New(t)})
	defer conn.Close()
	var err error
	for sent := 0; sent < 100_000 && err == nil; sent++ {
		_, err = conn.Root().Relay("Browser.getVersion", cdptypes.Empty{}, nil)
	}
	assert.ErrorContains(t, err, "not reading its commands")
}

func TestALoneSurrogateDecodes(t *testing.T) {
	decoded, err := cdp.Decode[string]([]byte(`"a\ud800b"`))
	require.NoError(t, err)
	assert.Equal(t, "a\ufffdb", decoded)
}
