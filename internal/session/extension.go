package session

import (
	"cdmcp-mux/internal/browser/extbridge"
	"cdmcp-mux/internal/wire"
)

// Extensions are the Chrome profiles whose extension is connected.
func (h *Host) Extensions() *extbridge.Hub { return h.pool.Extensions }

// wantedExtension is the id of the profile that the session has used, to which it keeps, or else the name that it has asked for.
func (s *Session) wantedExtension() string {
	if c := s.common.Load(); c != nil {
		return c.browser.ExtensionID()
	}
	return s.Options.Launch.ExtensionName
}

// IsFor reports whether the session works in this Chrome profile, or may be about to.
func (s *Session) IsFor(profile wire.Extension) bool {
	wanted := s.wantedExtension()
	return s.Options.Launch.Extension && (wanted == "" || wanted == profile.ID || wanted == profile.Name)
}
