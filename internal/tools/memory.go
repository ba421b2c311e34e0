package tools

import (
	"cmp"
	"context"
	"errors"
	"io"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/heapprofiler"
	"golang.org/x/sync/errgroup"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/tab"
)

// maxUnwrittenChunks bounds the heap snapshot chunks (up to 1 MB each) that wait for the disk. CDP has no backpressure.
const maxUnwrittenChunks = 256

var errSlowDisk = errors.New("the heap snapshot came faster than it could be written. Try again, with a filePath on a local disk")

func memoryTools() []*Tool {
	return []*Tool{
		{Name: "take_heapsnapshot", Description: "Save a snapshot of the page's JavaScript heap.",
			Needs: needs(config.Memory), page: readLocked, timeout: longTimeout, run: handle(takeHeapSnapshot)},
	}
}

type heapArguments struct {
	FilePath files.Path `json:"filePath" path:"write" ext:".heapsnapshot"`
}

func takeHeapSnapshot(ctx context.Context, c *call, args heapArguments) error {
	path := cmp.Or(args.FilePath, c.session.ScratchFile("heap", ".heapsnapshot"))
	err := path.SaveFrom(func(w io.Writer) error {
		if c.session.Policy.Secrets.Vault.IsEmpty() {
			return writeHeap(ctx, c.tab, w)
		}
		return writeHeap(ctx, c.tab, &heapMasker{to: w, mask: c.session.Policy.Secrets.Mask})
	})
	if err != nil {
		return err
	}
	c.header.add("Heap snapshot saved to %s", path)
	return nil
}

func writeHeap(ctx context.Context, t *tab.Tab, w io.Writer) error {
	s := t.Session()
	defer cdp.Post(s, heapprofiler.Disable, cdptypes.Empty{})
	// Waiting for this reply drains the remaining chunks of any snapshot that an earlier call abandoned.
	if err := cdp.Do(ctx, s, heapprofiler.Enable, cdptypes.Empty{}); err != nil {
		return err
	}
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	chunks := make(chan cdp.Event, maxUnwrittenChunks)
	stop := t.Follow(tab.Follower{Event: func(from *cdp.Session, event cdp.Event) {
		if from == s && event.Method == heapprofiler.AddHeapSnapshotChunk.Method {
			select {
			case chunks <- event:
			default:
				abandon(errSlowDisk)
			}
		}
	}})
	group, taking := errgroup.WithContext(ctx)
	group.Go(func() error { return safe.Call(func() error { return writeChunks(chunks, w) }) })
	err := cdp.Do(taking, s, heapprofiler.TakeHeapSnapshot, heapprofiler.TakeHeapSnapshotParams{})
	stop()
	close(chunks)
	if writeErr := group.Wait(); writeErr != nil {
		return writeErr
	}
	if cause := context.Cause(ctx); errors.Is(cause, errSlowDisk) { // even if Chrome has finished
		return cause
	}
	return err
}

func writeChunks(chunks <-chan cdp.Event, w io.Writer) error {
	for event := range chunks {
		added, err := cdp.Decode[heapprofiler.EventAddHeapSnapshotChunk](event.Params)
		if err == nil {
			_, err = io.WriteString(w, added.Chunk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
