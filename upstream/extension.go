package upstream

import (
	"context"
	"log/slog"

	"cdmcp-mux/internal/browser/extbridge"
	"cdmcp-mux/internal/wire"
)

// extension is the user's Chrome, reached through our extension.
type extension struct {
	external
	name    string // of the Chrome profile, or its id; "" for the only one that is connected
	profile *extbridge.Profile
}

func (*extension) capabilities() Capability {
	return LocalFiles | UserOwned | BackgroundTabs | AsksAboutSites
}

func (e *extension) locate(ctx context.Context, pool *Pool) (_ location, err error) {
	if e.profile, err = pool.Extensions.Find(ctx, e.name); err != nil {
		return location{}, err
	}
	info := e.profile.Info()
	return location{key: "extension " + info.Run, extensionID: info.ID, status: wire.BrowserStatus{State: "connecting", Endpoint: "extension " + info.Name}}, nil
}

func (e *extension) open(context.Context, *slog.Logger) (connection, error) {
	return e.wrap(e.profile.Conn), nil
}

// PinnedTo pins the request to b's Chrome profile, so that the client stays there even if other profiles connect later.
func (r Request) PinnedTo(b *Browser) Request {
	r.Launch.ExtensionName = b.ExtensionID()
	return r
}

// Matches reports whether the request is for this Chrome profile, or could be.
func (r Request) Matches(profile wire.Extension) bool {
	name := r.Launch.ExtensionName
	return r.Launch.Extension && (name == "" || name == profile.ID || name == profile.Name)
}
