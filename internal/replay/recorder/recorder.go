// Package recorder turns what a person does in their browser into a batch script.
//
// Its page scripts and the extension's worker only collect events. What they mean is decided here.
package recorder

import (
	"embed"

	"cdmcp-mux/internal/tab/isolatedworld"
	"cdmcp-mux/internal/tab/snapshot"
)

//go:embed js/*.js
var scripts embed.FS

// ContentScript is what the extension runs in pages while it records. It holds the snapshot's
// own scripts, so that it names elements as a replay will. Running it again does nothing.
func ContentScript() string {
	return "if (!globalThis.recorder?.startRecorder) (globalThis.recorder = " + isolatedworld.Bundle(snapshot.Scripts, scripts) + ").startRecorder();\n"
}

// Event is one thing that happened in a tab. All its texts are a page's, and untrusted.
type Event struct {
	Kind Kind `json:"kind"`
	// Time is in milliseconds. Pages and the browser report separately, so events arrive out of order.
	Time float64 `json:"time"`
	// Tab is Chrome's id.
	Tab int `json:"tab"`

	Role string `json:"role"`
	Name string `json:"name"`
	Nth  int    `json:"nth"`
	// Text is a value, a key, or what could not be recorded.
	Text   string `json:"text"`
	Secret bool   `json:"secret"`

	URL string `json:"url"`
	// Asked is the address that was typed, if it has led elsewhere.
	Asked  string `json:"asked"`
	Opener int    `json:"opener"`
}

// Kind is what an Event tells of.
type Kind string

// The kinds, as extension/worker/recorded.d.ts has them.
const (
	click    Kind = "click"
	double   Kind = "double" // the second click of two
	fill     Kind = "fill"
	press    Kind = "press"
	tabKey   Kind = "tab" // which has only moved the focus
	gap      Kind = "gap"
	scripted Kind = "scripted" // the page itself is about to reload, or to go back or forward

	visit    Kind = "visit"  // the person has gone to an address, or was there already
	arrive   Kind = "arrive" // the page has moved by itself, or by an action
	redirect Kind = "redirect"
	traverse Kind = "traverse"
	reload   Kind = "reload"
	popup    Kind = "popup"
	front    Kind = "front"
	closed   Kind = "close"
)
