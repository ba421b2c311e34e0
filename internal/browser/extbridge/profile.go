package extbridge

import (
	"bufio"
	"net"
	"sync/atomic"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/wire"
)

// Profile is one run of the extension in one Chrome profile. It outlives the extension's worker, as Chrome's debugger does.
type Profile struct {
	// Conn speaks for the browser, as far as an extension can.
	Conn *cdp.Conn
	// Desk is the session of what is not CDP: the popup and the recorder.
	Desk *cdp.Session

	link  *link
	about atomic.Pointer[wire.Extension]
}

func newProfile() *Profile {
	p := &Profile{link: newLink()}
	p.Conn = cdp.NewConn(p.link)
	p.Desk = p.Conn.Root().Child("desk")
	return p
}

// About is what the extension has said of itself last.
func (p *Profile) About() wire.Extension { return *p.about.Load() }

// Serve carries the profile's messages over a native host's connection, until that or the profile ends.
func (p *Profile) Serve(conn net.Conn, in *bufio.Reader) { p.link.serve(conn, in) }
