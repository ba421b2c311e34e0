// Package screencast records a page into a file, in the background and within bounds.
package screencast

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/base/wait"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/policy/files"
)

const (
	maxDuration = 30 * time.Minute
	maxBytes    = 1 << 30

	flushInterval = time.Second
	// stepTimeout bounds each background call of a Recorder.
	stepTimeout = 30 * time.Second
)

// Recorder makes a video of one page, in one format. Its methods are called one at a time.
type Recorder interface {
	Start(ctx context.Context) error
	// Flush writes what has been recorded since the last call.
	Flush(ctx context.Context, w io.Writer) error
	// Finish writes the rest and frees everything. It follows each Start, even one that failed, and even if the page has gone.
	Finish(ctx context.Context, w io.Writer) error
}

// sizeLimit is the error of a recorder that is full. What it has written is kept.
type sizeLimit int

func (l sizeLimit) Error() string { return fmt.Sprintf("it reached the limit of %d MiB", l>>20) }

// Recording is a video that is being written to a file.
type Recording struct {
	Path files.Path

	stop context.CancelFunc
	done chan struct{} // closed once the fields below are valid
	cut  string
	err  error
}

// Start records the page until Stop, a limit or the page's end, and then saves what there is.
func Start(ctx context.Context, page *cdp.Session, recorder Recorder, path files.Path) (*Recording, error) {
	running, stop := context.WithCancel(context.Background())
	r := &Recording{Path: path, stop: stop, done: make(chan struct{})}
	started := make(chan struct{})
	safe.Go(func() {
		defer close(r.done)
		r.err = path.SaveFrom(func(w io.Writer) error {
			if err := recorder.Start(ctx); err != nil {
				_ = step(recorder.Finish, io.Discard) // report the error of Start instead
				return err
			}
			close(started)
			return safe.Call(func() error { return r.record(running, page, recorder, &counter{Writer: w}) })
		})
	})
	select {
	case <-started:
		return r, nil
	case <-r.done:
		return r, r.err
	}
}

func (r *Recording) record(running context.Context, page *cdp.Session, recorder Recorder, file *counter) (err error) {
	flushes, deadline := time.Tick(flushInterval), time.After(maxDuration)
	for err == nil && r.cut == "" && running.Err() == nil {
		select {
		case <-flushes:
			if err = step(recorder.Flush, file); file.written >= maxBytes {
				r.cut = sizeLimit(maxBytes).Error()
			}
		case <-deadline:
			r.cut = fmt.Sprintf("it reached the limit of %.0f minutes", maxDuration.Minutes())
		case <-page.Done():
			err = page.Err()
		case <-running.Done():
		}
	}
	if finishErr := step(recorder.Finish, file); err == nil {
		err = finishErr
	}
	if full, is := errors.AsType[sizeLimit](err); is {
		r.cut, err = full.Error(), nil
	}
	if gone := page.Err(); gone != nil && errors.Is(err, gone) && file.written > 0 {
		r.cut, err = gone.Error(), nil
	}
	return err
}

func step(do func(context.Context, io.Writer) error, w io.Writer) error {
	ctx, cancel := context.WithTimeout(context.Background(), stepTimeout)
	defer cancel()
	return do(ctx, w)
}

// Stop ends the recording, if nothing else has.
func (r *Recording) Stop() { r.stop() }

// Done is closed when the file has been saved, or never will be.
func (r *Recording) Done() <-chan struct{} { return r.done }

// Saved reports whether the recording has ended, and its file is there.
func (r *Recording) Saved() bool { return wait.IsClosed(r.done) && r.err == nil }

// Result waits for Done. It says why the video was cut short, if it was, or why there is none.
func (r *Recording) Result() (cut string, err error) {
	<-r.done
	return r.cut, r.err
}

type counter struct {
	io.Writer
	written int
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.written += n
	return n, err
}
