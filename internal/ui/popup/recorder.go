package popup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	cdptypes "github.com/chromedp/cdproto/cdp"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/browser/extbridge"
	"cdmcp-mux/internal/replay/recorder"
	"cdmcp-mux/internal/replay/scenario"
)

const recorderTimeout = 20 * time.Second

// Keep these messages in sync with extension/worker/recorder.js.
var (
	startRecording   = cdptypes.Command[scenarioName, cdptypes.Empty]{Method: "Recorder.start"}
	pauseRecording   = cdptypes.Command[cdptypes.Empty, recording]{Method: "Recorder.pause"}
	resumeRecording  = cdptypes.Command[cdptypes.Empty, cdptypes.Empty]{Method: "Recorder.resume"}
	discardRecording = cdptypes.Command[cdptypes.Empty, cdptypes.Empty]{Method: "Recorder.discard"}
	settleRecording  = cdptypes.Command[settlement, cdptypes.Empty]{Method: "Recorder.settle"}
	offered          = cdptypes.Event[scenarioName]{Method: "Recorder.offered"}
)

type scenarioName struct {
	Name string `json:"name"`
}

type recording struct {
	ID     string           `json:"id"`
	Name   string           `json:"name"`
	Events []recorder.Event `json:"events"`
}

// settlement reports the result of saving a recording. The extension drops the recording only if Done is set.
type settlement struct {
	ID     string `json:"id"`
	Done   bool   `json:"done"`
	Notice string `json:"notice"`
}

// Recorder is a profile's recorder. Its methods return a message for the user.
type Recorder struct{ Profile *extbridge.Profile }

func call[P, R any](ctx context.Context, r Recorder, command cdptypes.Command[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, recorderTimeout, errors.New("the extension does not answer. See cdmcp-mux extension status"))
	defer cancel()
	result, err := cdp.Call(ctx, r.Profile.UI, command, params)
	if refusal, ok := errors.AsType[*cdp.Error](err); ok {
		err = errors.New(refusal.Message)
	}
	return result, err
}

// Start begins a recording. The name may be empty, and given to Stop instead.
func (r Recorder) Start(ctx context.Context, name string) (string, error) {
	if name != "" {
		if err := scenario.CheckFree(name); err != nil {
			return "", err
		}
	}
	_, err := call(ctx, r, startRecording, scenarioName{name})
	return "Recording in " + r.Profile.Info().Name + ". Finish with cdmcp-mux record stop " + cmp.Or(name, "NAME"), err
}

// Pause stops recording the user's actions until Resume.
func (r Recorder) Pause(ctx context.Context, _ string) (string, error) {
	_, err := call(ctx, r, pauseRecording, cdptypes.Empty{})
	return "The recording is paused.", err
}

// Resume continues after Pause, or after a failed Stop.
func (r Recorder) Resume(ctx context.Context, _ string) (string, error) {
	_, err := call(ctx, r, resumeRecording, cdptypes.Empty{})
	return "Recording.", err
}

// Discard ends the recording, and keeps nothing.
func (r Recorder) Discard(ctx context.Context, _ string) (string, error) {
	_, err := call(ctx, r, discardRecording, cdptypes.Empty{})
	return "The recording is discarded.", err
}

// Stop stores the recording as a scenario. If that fails, the extension keeps it, paused.
func (r Recorder) Stop(ctx context.Context, name string) (string, error) {
	made, err := call(ctx, r, pauseRecording, cdptypes.Empty{})
	if err != nil {
		return "", err
	}
	notice, err := store(cmp.Or(name, made.Name), made.Events)
	if err != nil {
		err = fmt.Errorf("%w. The recording is kept, and paused", err)
		notice = "Not saved: " + err.Error() + "."
	}
	if _, settleErr := call(context.WithoutCancel(ctx), r, settleRecording, settlement{made.ID, err == nil, notice}); settleErr != nil {
		notice += " The extension still has the recording: run cdmcp-mux record discard"
	}
	return notice, err
}

func store(name string, events []recorder.Event) (notice string, err error) {
	source, commands := recorder.Compile(events)
	switch {
	case commands == 0:
		return "Nothing was recorded, so no scenario was saved.", nil
	case name == "":
		return "", errors.New("the scenario needs a name. Run cdmcp-mux record stop NAME")
	}
	_, err = scenario.Create(name, source)
	return fmt.Sprintf("Saved %s. Replay with: cdmcp-mux scenario run %s", text.Count(commands, "step"), name), err
}

// saveRecording handles the popup's Save button.
func (p *popup) saveRecording(name string) {
	if _, err := (Recorder{p.profile}).Stop(context.Background(), name); err != nil {
		p.log.Warn("a recording was not saved", "error", err)
	}
}
