package cdp

import (
	"context"
	"io"

	cdpio "github.com/chromedp/cdproto/io"
)

// streamSlice is the size of one read. It is small because other sessions' replies queue behind it on the pipe.
const streamSlice = 256 << 10

// CopyStream copies what a Chrome IO stream holds so far to the writer. Call it again for a stream that is still growing.
func CopyStream(ctx context.Context, s *Session, stream cdpio.StreamHandle, to io.Writer) error {
	for {
		slice, err := Call(ctx, s, cdpio.Read, cdpio.ReadParams{Handle: stream, Size: streamSlice})
		if err != nil {
			return err
		}
		if _, err := to.Write(slice.Data); err != nil || slice.EOF {
			return err
		}
	}
}

// CloseStream frees a stream, which Chrome otherwise keeps as long as the session.
func CloseStream(s *Session, stream cdpio.StreamHandle) {
	Post(s, cdpio.Close, cdpio.CloseParams{Handle: stream})
}
