package extbridge

import (
	"bufio"
	"net"
	"sync/atomic"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/wire"
)

// Profile is one run of the extension in one Chrome profile. Like Chrome's debugger attachments, it survives restarts of the worker.
type Profile struct {
	// Conn is the browser-level connection, limited to what an extension can do.
	Conn *cdp.Conn
	// UI is the pseudo-session for non-CDP messages: those of the popup and the recorder.
	UI *cdp.Session

	link  *link
	about atomic.Pointer[wire.Extension]
}

func newProfile() *Profile {
	p := &Profile{link: newLink()}
	p.Conn = cdp.NewConn(p.link)
	p.UI = p.Conn.Root().Child("desk")
	return p
}

// Info returns the extension's latest hello.
func (p *Profile) Info() wire.Extension { return *p.about.Load() }

// Serve carries the profile's messages over a native host's connection, until the connection or the profile closes.
func (p *Profile) Serve(conn net.Conn, in *bufio.Reader) { p.link.serve(conn, in) }
