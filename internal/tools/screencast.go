package tools

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/session"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/tab/screencast"
)

func screencastTools() []*Tool {
	debugging := needs(config.Debugging)
	return []*Tool{
		{Name: "screencast_start", Description: "Start recording the page as an mp4, or a GIF if filePath ends in .gif.",
			Needs: debugging, page: readPage, run: handle(startScreencast)},
		{Name: "screencast_stop", Description: "Stop the page's recording and save it.",
			Needs: debugging, page: replacedPage, run: handle(stopScreencast)},
	}
}

// filming is a tab's recording, from screencast_start until screencast_stop has reported on it. The tab's turn guards it.
type filming struct{ recording *screencast.Recording }

type screencastArguments struct {
	FilePath string `json:"filePath,omitempty" file:"path"`
}

func startScreencast(ctx context.Context, c *call, args screencastArguments) error {
	state := tab.Feature[filming](c.tab)
	if state.recording != nil && !state.recording.Saved() { // a note tells of one that has ended early
		return fmt.Errorf("this page already has a recording, for %s. Call screencast_stop first", state.recording.Path)
	}
	extension, newRecorder := ".mp4", c.newMP4
	if strings.EqualFold(filepath.Ext(args.FilePath), ".gif") {
		extension, newRecorder = ".gif", c.newGIF
	}
	if args.FilePath == extension { // it names only the format
		args.FilePath = ""
	}
	path, err := c.outputPath(ctx, args.FilePath, "screencast", extension)
	if err != nil {
		return err
	}
	if err := c.tab.FeignFocus(ctx); err != nil {
		return err
	}
	recorder, stop, err := newRecorder(ctx)
	if err != nil {
		return err
	}
	recording, err := screencast.Start(ctx, c.tab.Session(), recorder, path)
	if err != nil {
		stop()
		return err
	}
	state.recording = recording
	go func(s *session.Session, page *session.Page) {
		defer stop()
		noteEarlyEnd(s, page, recording)
	}(c.session, c.page)
	c.lead.add("Screencast recording started. %s to have it saved to %s.", c.advice("Call screencast_stop"), path)
	return nil
}

func (c *call) newMP4(context.Context) (_ screencast.Recorder, stop func(), err error) {
	return &screencast.MP4{Page: c.tab.Session(), Slot: tab.Feature[screencast.Slot](c.tab), FPS: c.session.Options.ScreencastFPS}, func() {}, nil
}

// noteEarlyEnd tells the client of a recording that it has not stopped itself.
func noteEarlyEnd(s *session.Session, page *session.Page, recording *screencast.Recording) {
	driving := s.Driving()
	defer context.AfterFunc(driving, recording.Stop)() // what the person does is not filmed
	cut, err := recording.Result()
	if driving.Err() != nil {
		cut = "the user took over"
	}
	switch {
	case cut != "" && err == nil:
		s.Note(fmt.Sprintf("the recording of page %d has ended early: %s. It is saved to %s.", page.ID, cut, recording.Path))
	case err != nil && page.Tab.Session().Err() != nil: // an open page's screencast_stop tells the error
		s.Note(fmt.Sprintf("the recording of page %d is lost: %v.", page.ID, err))
	}
}

func stopScreencast(ctx context.Context, c *call, _ struct{}) error {
	state := tab.Feature[filming](c.tab)
	recording := state.recording
	if recording == nil {
		return errors.New("this page is not being recorded. Call screencast_start first")
	}
	recording.Stop()
	select {
	case <-recording.Done():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	state.recording = nil
	cut, err := recording.Result()
	if err != nil {
		return fmt.Errorf("the recording could not be saved: %w", err)
	}
	c.lead.add("Screencast recording stopped and saved to %s.", recording.Path)
	if cut != "" {
		c.lead.add("It ends early: %s.", cut)
	}
	return nil
}
