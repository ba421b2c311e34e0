package cdp

import (
	"context"
	"io"

	cdpio "github.com/chromedp/cdproto/io"
)

// streamSlice is how many bytes cross the pipe at once, where other sessions' replies wait behind them.
const streamSlice = 256 << 10

// CopyStream writes what one of Chrome's streams holds so far. A stream that still grows can be copied from again.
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
