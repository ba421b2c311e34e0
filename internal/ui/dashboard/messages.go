package dashboard

import "cdmcp-mux/internal/wire"

// The messages of the socket. web/messages.d.ts describes them to the page.

// tabID names one page of one session.
type tabID struct {
	Session string `json:"session"`
	Page    int    `json:"page"`
}

// view is a tab that a watcher has on screen.
type view struct {
	tabID
	Large bool `json:"large"`
}

// request is a message from a watcher (an open dashboard page). It may hold a password, so no part of it is logged or quoted in an error.
type request struct {
	Kind string `json:"kind"`
	view
	Views      []view `json:"views"`
	KeepLogins bool   `json:"keepLogins"`
	// Text is what to insert, a key combination, a prompt's answer or a site.
	Text   string `json:"text"`
	Accept bool   `json:"accept"`
	Index  int    `json:"index"`
	Mouse  mouse  `json:"mouse"`
}

// mouse is in the page's CSS pixels, and Modifiers as in Chrome's protocol.
type mouse struct {
	X         float64 `json:"x"`
	Y         float64 `json:"y"`
	DeltaX    float64 `json:"deltaX"`
	DeltaY    float64 `json:"deltaY"`
	Held      bool    `json:"held"`
	Clicks    int64   `json:"clicks"`
	Modifiers int64   `json:"modifiers"`
}

// update is a message to the watcher. Exactly one field is set.
type update struct {
	Cards   []card   `json:"cards,omitzero"`
	Picture *picture `json:"picture,omitempty"`
	Menu    *menu    `json:"menu,omitempty"`
	Notice  string   `json:"notice,omitempty"`
}

// card is one session.
type card struct {
	wire.SessionStatus
	// Dialogs are by page id.
	Dialogs map[int]dialog `json:"dialogs"`
}

type dialog struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Default string `json:"default"`
}

// picture is a JPEG of a viewport, with that viewport's size in CSS pixels.
type picture struct {
	view
	Base64 string  `json:"base64"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// menu is the list of a <select>.
type menu struct {
	Selected int `json:"selected"`
	Options  []struct {
		Label    string `json:"label"`
		Disabled bool   `json:"disabled"`
	} `json:"options"`
}
