package logins

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"cdmcp-mux/internal/policy/files"
)

// fileVersion is the version of a profile's logins file. Version 1 has only cookies and localStorage, in the same form.
const fileVersion = 2

type profileFile struct {
	Version int `json:"version"`
	storageState
	SharedSites []string `json:"sharedSites,omitempty"`
	// The fields below tell, after a crash, what Chrome may not have written to its own files yet.
	ReplacedCookies []string `json:"replacedCookies,omitempty"`
	ChangedOrigins  []Place  `json:"changedOrigins,omitempty"`
}

// load reads a profile's file. A profile without one has no logins.
func load(path string) (file profileFile, _ State, _ error) {
	content, err := files.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, State{}, nil
	}
	if err != nil {
		return file, nil, err
	}
	err = json.Unmarshal(content, &file)
	if file.Version > fileVersion {
		return file, nil, fmt.Errorf("%s has version %d, and this cdmcp-mux reads version %d. Upgrade it", path, file.Version, fileVersion)
	}
	state, invalid := file.state()
	if err != nil || invalid != nil { // their text may quote a secret
		return file, nil, fmt.Errorf("%s is damaged. Move it away, and sign in again", path)
	}
	return file, state, nil
}

// save atomically replaces a file.
func save(path string, value any, indent string) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return files.Save(path, encoded.Bytes())
}

// Export writes a storageState file for Playwright.
func Export(path string, state State) error {
	exported := state.storageState()
	for i, c := range exported.Cookies {
		if c.SameSite == "" { // Playwright requires the field, and Lax is Chrome's default
			exported.Cookies[i].SameSite = "Lax"
		}
	}
	for _, o := range exported.Origins {
		o.dropInlineKeys()
	}
	return save(path, exported, "  ")
}

// Import reads a storageState file. Its errors quote no value.
func Import(path string) (State, error) {
	content, err := files.ReadText(path)
	if err != nil {
		return nil, err
	}
	var file storageState
	err = json.Unmarshal(content, &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s is not JSON at line %d", path, files.LineAt(content, syntax.Offset))
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return nil, fmt.Errorf("%s, line %d: %s has the wrong type", path, files.LineAt(content, wrong.Offset), wrong.Field)
	}
	if err != nil || file.Cookies == nil && file.Origins == nil && file.Embedded == nil {
		return nil, fmt.Errorf(`%s is not in Playwright's storageState format: {"cookies": [...], "origins": [...]}`, path)
	}
	state, err := file.state()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return state, nil
}
