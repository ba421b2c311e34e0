package focus

import (
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// Source indications of a _NET_ACTIVE_WINDOW request, from the EWMH specification.
const (
	fromApplication = 1
	fromPager       = 2 // treated as the user's own action, so always honoured
)

// desktop is an X11 connection that receives the requests sent to the window manager.
type desktop struct {
	*xgb.Conn
	root                    xproto.Window
	activeAtom, processAtom xproto.Atom
}

// openDesktop returns nil if a browser with this environment does not use X11.
func openDesktop(env []string) (*desktop, error) {
	variables := map[string]string{}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		variables[name] = value
	}
	if runtime.GOOS != "linux" || variables["DISPLAY"] == "" || variables["XDG_SESSION_TYPE"] == "wayland" {
		return nil, nil
	}
	if file := variables["XAUTHORITY"]; file != "" {
		_ = os.Setenv("XAUTHORITY", file) // xgb reads it only from the environment; on failure, connecting fails below
	}
	xgb.Logger.SetOutput(io.Discard) // failures are also returned as errors
	conn, err := xgb.NewConnDisplay(variables["DISPLAY"])
	if err != nil {
		return nil, err
	}
	d := &desktop{Conn: conn, root: xproto.Setup(conn).DefaultScreen(conn).Root}
	d.activeAtom, d.processAtom = d.atom("_NET_ACTIVE_WINDOW"), d.atom("_NET_WM_PID")
	xproto.ChangeWindowAttributes(conn, d.root, xproto.CwEventMask, []uint32{xproto.EventMaskSubstructureNotify | xproto.EventMaskPropertyChange})
	return d, nil
}

func (d *desktop) atom(name string) xproto.Atom {
	named, err := xproto.InternAtom(d.Conn, false, uint16(len(name)), name).Reply()
	if err != nil || named == nil { // the display is gone, which also ends the event loop
		return xproto.AtomNone
	}
	return named.Atom
}

// number reads a 32-bit window property, or returns 0.
func (d *desktop) number(window xproto.Window, property xproto.Atom) uint32 {
	read, err := xproto.GetProperty(d.Conn, false, window, property, xproto.GetPropertyTypeAny, 0, 1).Reply()
	if err != nil || read == nil || len(read.Value) < 4 {
		return 0
	}
	return xgb.Get32(read.Value)
}

func (d *desktop) activeWindow() xproto.Window { return xproto.Window(d.number(d.root, d.activeAtom)) }

func (d *desktop) processOf(window xproto.Window) int { return int(d.number(window, d.processAtom)) }

func (d *desktop) isActivationRequest(message xproto.ClientMessageEvent) bool {
	return message.Type == d.activeAtom && message.Data.Data32[0] == fromApplication
}

func (d *desktop) activate(window xproto.Window) {
	request := xproto.ClientMessageEvent{
		Format: 32, Window: window, Type: d.activeAtom, Data: xproto.ClientMessageDataUnionData32New([]uint32{fromPager, xproto.TimeCurrentTime, 0, 0, 0}),
	}
	xproto.SendEvent(d.Conn, false, d.root, xproto.EventMaskSubstructureNotify|xproto.EventMaskSubstructureRedirect, string(request.Bytes()))
}
