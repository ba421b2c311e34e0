package session

// Clipboard is one session's view of the clipboard that all contexts of a browser share.
type Clipboard struct {
	state   *browserState
	session *Session
}

// Clipboard requires that the session has a browser.
func (s *Session) Clipboard() Clipboard { return Clipboard{s.Contexts.state.Load(), s} }

// Copied records that the session has written to the clipboard.
func (c Clipboard) Copied() { c.state.lastCopier.Store(c.session) }

// MayHaveCopied records a copy that may have failed. The clipboard could now hold either session's text, so neither may paste.
func (c Clipboard) MayHaveCopied() {
	if !c.IsOurs() {
		c.state.lastCopier.Store(nil)
	}
}

// IsOurs reports whether this session was the last to write to the clipboard.
func (c Clipboard) IsOurs() bool { return c.state.lastCopier.Load() == c.session }
