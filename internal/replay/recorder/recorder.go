// Package recorder turns the user's actions in their browser into a batch script.
//
// Its page scripts and the extension's worker only collect events. This package interprets them.
package recorder

import (
	"embed"

	"cdmcp-mux/internal/tab/isolatedworld"
	"cdmcp-mux/internal/tab/snapshot"
)

//go:embed js/*.js
var scripts embed.FS

// ContentScript returns the script that the extension injects while recording. It is idempotent.
// It includes the snapshot scripts, so that it names elements exactly as a replay will.
func ContentScript() string {
	return "if (!globalThis.recorder?.startRecorder) (globalThis.recorder = " + isolatedworld.Bundle(snapshot.Scripts, scripts) + ").startRecorder();\n"
}

// Event is one recorded event in a tab. Its strings come from the page, and are untrusted.
type Event struct {
	Kind Kind `json:"kind"`
	// Time is in milliseconds. Pages and the browser report separately, so events arrive out of order.
	Time float64 `json:"time"`
	// Tab is Chrome's tab id.
	Tab int `json:"tab"`

	Role string `json:"role"`
	Name string `json:"name"`
	Nth  int    `json:"nth"`
	// Text is a value, a key, or what could not be recorded.
	Text   string `json:"text"`
	Secret bool   `json:"secret"`

	URL string `json:"url"`
	// Asked is the URL that the user entered, if it redirected.
	Asked  string `json:"asked"`
	Opener int    `json:"opener"`
}

// Kind is the type of an Event.
type Kind string

// The kinds. Keep them in sync with extension/worker/recorded.d.ts.
const (
	click    Kind = "click"
	double   Kind = "double" // the second click of a double click
	fill     Kind = "fill"
	press    Kind = "press"
	tabKey   Kind = "tab" // a Tab key that only moved the focus
	gap      Kind = "gap"
	scripted Kind = "scripted" // the page itself is about to reload, or to go back or forward

	visit    Kind = "visit"  // the user entered a URL, or the tab was already at it when first recorded
	arrive   Kind = "arrive" // the page navigated, by itself or after an action
	redirect Kind = "redirect"
	traverse Kind = "traverse"
	reload   Kind = "reload"
	popup    Kind = "popup"
	front    Kind = "front"
	closed   Kind = "close"
)
