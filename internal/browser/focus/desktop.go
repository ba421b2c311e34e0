package focus

import (
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// Who asks for a window to be activated, in the words of the window manager specification.
const (
	fromApplication = 1
	fromPager       = 2 // which acts for the person, and is always obeyed
)

// desktop is a connection that hears what is said to the window manager.
type desktop struct {
	*xgb.Conn
	root                    xproto.Window
	activeAtom, processAtom xproto.Atom
}

// openDesktop returns nil if a browser with this environment draws on no X11 desktop.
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
		_ = os.Setenv("XAUTHORITY", file) // the library looks nowhere else; a refusal follows if this fails
	}
	xgb.Logger.SetOutput(io.Discard) // what matters comes as an error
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
	if err != nil || named == nil { // the display has gone, and its events end
		return xproto.AtomNone
	}
	return named.Atom
}

// number reads a property, or gives 0.
func (d *desktop) number(window xproto.Window, property xproto.Atom) uint32 {
	read, err := xproto.GetProperty(d.Conn, false, window, property, xproto.GetPropertyTypeAny, 0, 1).Reply()
	if err != nil || read == nil || len(read.Value) < 4 {
		return 0
	}
	return xgb.Get32(read.Value)
}

func (d *desktop) activeWindow() xproto.Window { return xproto.Window(d.number(d.root, d.activeAtom)) }

func (d *desktop) processOf(window xproto.Window) int { return int(d.number(window, d.processAtom)) }

func (d *desktop) isApplicationsRequest(message xproto.ClientMessageEvent) bool {
	return message.Type == d.activeAtom && message.Data.Data32[0] == fromApplication
}

func (d *desktop) activate(window xproto.Window) {
	request := xproto.ClientMessageEvent{
		Format: 32, Window: window, Type: d.activeAtom, Data: xproto.ClientMessageDataUnionData32New([]uint32{fromPager, xproto.TimeCurrentTime, 0, 0, 0}),
	}
	xproto.SendEvent(d.Conn, false, d.root, xproto.EventMaskSubstructureNotify|xproto.EventMaskSubstructureRedirect, string(request.Bytes()))
}
