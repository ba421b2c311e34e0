// Package vault keeps the user's secrets, and decides where a session may type them.
package vault

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"

	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/policy/hostname"
	"cdmcp-mux/internal/policy/secrets"
)

const (
	maxValue = 4096 // bytes
	// DefaultTimeout bounds a command, which may wait for the user to unlock a password manager.
	DefaultTimeout = 30 * time.Second
	// MaxTimeout is the most that the user can allow instead.
	MaxTimeout = 5 * time.Minute
)

// Secret is one entry of the file. It has a Value or a Command.
type Secret struct {
	Name  string   `json:"name"`
	Sites []string `json:"sites"`
	// TOTP means that the value is a seed, whose current code is typed.
	TOTP    bool     `json:"totp,omitempty"`
	Value   string   `json:"value,omitempty"`
	Command *Command `json:"command,omitempty"`
}

// New returns a secret that still lacks its value, with its sites in canonical form.
func New(name string, sites []string) (Secret, error) {
	s := Secret{Name: name}
	if valid, _ := regexp.MatchString(`^\w[\w.-]{0,63}$`, name); !valid {
		return s, errors.New("a secret's name has up to 64 letters, digits, dots, dashes and underscores, such as shop-password")
	}
	if len(sites) == 0 {
		return s, errors.New("a secret needs the site where it may be typed, such as --site example.com")
	}
	for _, site := range sites {
		host := hostname.Of(site)
		if host == "" {
			return s, fmt.Errorf("%q is not a host name. Give one such as example.com", site)
		}
		if suffix, icann := publicsuffix.PublicSuffix(host); suffix == host && (icann || strings.Contains(host, ".")) && !isAddress(host) {
			return s, fmt.Errorf("anyone can have a site under %s. Give the whole host, such as example.%[1]s", host)
		}
		if !slices.Contains(s.Sites, host) {
			s.Sites = append(s.Sites, host)
		}
	}
	return s, nil
}

// Kind says in words where the value comes from.
func (s Secret) Kind() string {
	kind := "value"
	if s.TOTP {
		kind = "one-time code"
	}
	if s.Command != nil {
		kind += " from a command"
	}
	return kind
}

func (s Secret) isNamed(name string) bool { return strings.EqualFold(s.Name, name) }

// checked returns the secret in canonical form, or what is wrong with it.
func (s Secret) checked() (Secret, error) {
	canonical, err := New(s.Name, s.Sites)
	s.Sites = canonical.Sites
	switch {
	case err != nil:
		return s, err
	case s.Command == nil:
		return s, s.checkValue(s.Value)
	case s.Value != "":
		return s, errors.New("it has both a value and a command")
	}
	return s, s.Command.check()
}

func (s Secret) checkValue(value string) error {
	switch {
	case strings.TrimSpace(value) == "":
		return errors.New("the value is empty")
	case len(value) > maxValue:
		return fmt.Errorf("the value is longer than %d bytes", maxValue)
	case !utf8.ValidString(value):
		return errors.New("the value is not UTF-8 text")
	case s.TOTP:
		_, err := parseSeed(value)
		return err
	case strings.ContainsAny(value, "\r\n"):
		return errors.New("the value has several lines, and a secret has one")
	case strings.ContainsFunc(value, unicode.IsControl):
		return errors.New("the value has a tab or another control character")
	case utf8.RuneCountInString(strings.Join(strings.Fields(value), "")) < secrets.ShortestValue:
		return fmt.Errorf("the value has fewer than %d characters, which is too short to be masked", secrets.ShortestValue)
	}
	return nil
}

// ReadValue reads a value without its byte order mark and final line breaks. Spaces stay, since a password may end in one.
func ReadValue(from io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(files.Text(from), 2*maxValue))
	return strings.TrimRight(string(content), "\r\n"), err
}
