package logins

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"cdmcp-mux/internal/policy/files"
)

// fileVersion is the version of a profile's logins file, which is storageState plus a version field.
const fileVersion = 1

type stored struct {
	Version int `json:"version"`
	State
}

// Load reads a profile's logins. A profile without any has an empty state.
func Load(path string) (State, error) {
	content, err := files.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return State{}, nil
	}
	if err != nil {
		return State{}, err
	}
	var file stored
	switch err := json.Unmarshal(content, &file); {
	case file.Version > fileVersion:
		return State{}, fmt.Errorf("%s has version %d, and this cdmcp-mux reads version %d. Upgrade it", path, file.Version, fileVersion)
	case err != nil: // its text may quote a secret
		return State{}, fmt.Errorf("%s is damaged. Move it away, and sign in again", path)
	}
	return file.State, nil
}

// Store atomically replaces a profile's logins.
func Store(path string, state State) error {
	encoded, err := json.Marshal(stored{fileVersion, state})
	if err != nil {
		return err
	}
	return files.Save(path, encoded)
}

// Export writes a storageState file for Playwright.
func Export(path string, state State) error {
	exported := State{Cookies: append([]Cookie{}, state.Cookies...), Origins: append([]Origin{}, state.Origins...)}
	for i, c := range exported.Cookies {
		if c.SameSite == "" { // Playwright requires the field, and Lax is Chrome's default
			exported.Cookies[i].SameSite = "Lax"
		}
	}
	encoded, err := json.MarshalIndent(exported, "", "  ")
	if err != nil {
		return err
	}
	return files.Save(path, append(encoded, '\n'))
}

// Import reads a storageState file. Its errors quote no value.
func Import(path string) (State, error) {
	content, err := files.ReadText(path)
	if err != nil {
		return State{}, err
	}
	var state State
	err = json.Unmarshal(content, &state)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return State{}, fmt.Errorf("%s is not JSON at line %d", path, files.LineAt(content, syntax.Offset))
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return State{}, fmt.Errorf("%s, line %d: %s has the wrong type", path, files.LineAt(content, wrong.Offset), wrong.Field)
	}
	if err != nil || state.Cookies == nil && state.Origins == nil {
		return State{}, fmt.Errorf(`%s is not in Playwright's storageState format: {"cookies": [...], "origins": [...]}`, path)
	}
	for i := range state.Cookies {
		if err := state.Cookies[i].normalize(); err != nil {
			return State{}, fmt.Errorf("%s: cookie %d (%q) %w", path, i+1, state.Cookies[i].Name, err)
		}
	}
	for i, o := range state.Origins {
		if state.Origins[i].Origin = OriginOf(o.Origin); state.Origins[i].Origin == "" {
			return State{}, fmt.Errorf("%s: origin %d is not an origin such as https://example.com", path, i+1)
		}
	}
	return state, nil
}

func (c *Cookie) normalize() error {
	if c.Domain = strings.ToLower(strings.TrimSpace(c.Domain)); c.host() == "" {
		return errors.New("has no domain")
	}
	if c.Path == "" {
		c.Path = "/"
	}
	choices := []string{"", "Strict", "Lax", "None"}
	i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, c.SameSite) })
	if i < 0 {
		return errors.New("has a sameSite that is not Strict, Lax or None")
	}
	c.SameSite = choices[i]
	return nil
}

// OriginOf returns the origin of an http or https URL as Chrome writes it, and "" for any other.
func OriginOf(address string) string {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" {
		return ""
	}
	defaultPort, isWeb := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
	if !isWeb {
		return ""
	}
	return parsed.Scheme + "://" + strings.TrimSuffix(strings.ToLower(parsed.Host), defaultPort)
}
