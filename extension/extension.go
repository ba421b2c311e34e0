// Package extension embeds the Chrome extension's files and installs them.
//
// The worker answers the few browser-level CDP commands that the daemon sends to a running
// browser, and passes all others to chrome.debugger. The daemon therefore drives these tabs like any others.
package extension

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/replay/recorder"
)

const (
	// ID is the extension id, which Chrome derives from the manifest's key.
	ID = "ikhnaihmlhdodmghankalckfmfpncnjl"
	// Origin is the extension's origin. Chrome passes it as an argument to the native host.
	Origin = "chrome-extension://" + ID + "/"

	homeFile = "home.json"
)

//go:embed manifest.json keeper popup worker
var sources embed.FS

// Home tells the native host where the daemon is. It is stored with the extension's files,
// because Chrome passes no custom arguments to a host, and Chrome's environment may differ from the shell's.
type Home struct {
	StateHome string `json:"stateHome"`
	Socket    string `json:"socket"`
	// Build is the hash of the unpacked files.
	Build string `json:"build"`
}

// Folder is where the extension is unpacked, for Chrome to load.
func Folder() string { return filepath.Join(paths.State(), "extension") }

// eachFile visits the files that Chrome needs.
func eachFile(visit func(name string, content []byte) error) error {
	if err := visit("recorder.js", []byte(recorder.ContentScript())); err != nil {
		return err
	}
	return fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, ".d.ts") {
			return err
		}
		content, err := sources.ReadFile(name)
		if err != nil {
			return err
		}
		return visit(name, content)
	})
}

// Build returns a hash of the extension files embedded in this binary.
func Build() string {
	sum := sha256.New()
	_ = eachFile(func(name string, content []byte) error { // neither embedded files nor a hash can fail
		_, err := fmt.Fprintf(sum, "%s %d\n%s", name, len(content), content)
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}

// Unpack writes the files one by one, and never removes the folder: Chrome forgets an extension whose folder is missing.
func Unpack(socket string) error {
	if err := paths.MakePrivate(paths.State()); err != nil {
		return err
	}
	err := eachFile(func(name string, content []byte) error { return files.Save(filepath.Join(Folder(), name), content) })
	if err != nil {
		return err
	}
	home, _ := json.Marshal(Home{StateHome: filepath.Dir(paths.State()), Socket: socket, Build: Build()}) // cannot fail: only strings
	return files.Save(filepath.Join(Folder(), homeFile), home)
}

// Unpacked returns the Home that Unpack wrote. It fails if a file of the current build is missing.
func Unpacked() (home Home, err error) {
	content, err := os.ReadFile(filepath.Join(Folder(), homeFile))
	if err != nil {
		return home, err
	}
	if err := json.Unmarshal(content, &home); err != nil || home.Build != Build() {
		return home, err
	}
	return home, eachFile(func(name string, _ []byte) error {
		_, err := os.Stat(filepath.Join(Folder(), name))
		return err
	})
}
