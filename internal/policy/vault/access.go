package vault

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/policy/hostname"
	"cdmcp-mux/internal/policy/secrets"
)

// ErrUnknown means that no secret has the name.
var ErrUnknown = errors.New("there is no secret")

// Access is one session's use of the vault. Its exported fields are set once, before its first use.
type Access struct {
	Vault *Vault
	// Off forbids all secrets. They are masked all the same.
	Off bool
	// Sites, unless nil, limits secrets to these hosts and their subdomains.
	Sites []string
	// Environment is added to that of a secret's command, so that it can show a prompt on the user's display.
	Environment []string

	mu       sync.Mutex // guards typed
	typed    []secrets.Value
	prefixes atomic.Pointer[secrets.Masker] // of typed
}

// Mask returns the text without any secret's value, and without what a cut has left of one that this session has typed.
func (a *Access) Mask(text string) string { return a.prefixes.Load().Mask(a.Vault.Mask(text)) }

// UsableAt returns the secrets that the session may type into a frame with this origin or URL.
func (a *Access) UsableAt(origin string) []Secret {
	all, _ := a.Vault.all() // the error is reported when a secret is used
	return slices.DeleteFunc(slices.Clone(all), func(s Secret) bool { return a.Off || a.checkOrigin(s, origin) != nil })
}

// Prepare finds the secrets that a text refers to. It reads no value yet.
func (a *Access) Prepare(withReferences string) (*Text, error) {
	if a.Off {
		return nil, errors.New("the user has turned secrets off for this session with --no-secrets. Ask them to sign in")
	}
	all, err := a.Vault.all()
	if err != nil {
		return nil, err
	}
	t := &Text{access: a, parts: secrets.Split(withReferences)}
	for i, part := range t.parts {
		if !part.IsSecret {
			continue
		}
		found := slices.IndexFunc(all, func(s Secret) bool { return s.isNamed(part.Name) })
		if found < 0 {
			return nil, fmt.Errorf("%w %q. The user can add it with cdmcp-mux secret set", ErrUnknown, text.Cut(part.Name, 64, "…"))
		}
		if t.parts[i].Name = all[found].Name; !slices.ContainsFunc(t.used, func(s Secret) bool { return s.isNamed(part.Name) }) {
			t.used = append(t.used, all[found])
		}
	}
	return t, nil
}

func (a *Access) checkOrigin(s Secret, origin string) error {
	scheme, _, _ := strings.Cut(origin, "://")
	host, sites := hostname.InBrowser(origin), strings.Join(s.Sites, ", ")
	covers := func(site string) bool { return hostname.IsUnder(host, site) }
	switch {
	case scheme != "https" && scheme != "http":
		return fmt.Errorf("the secret %s is only for %s, and this frame has no site of its own. Open the site's sign-in page", s.Name, sites)
	case !slices.ContainsFunc(s.Sites, covers):
		return fmt.Errorf("the secret %s is only for %s, and this frame is from %s. If that is the site's real sign-in page, the user can add it with --site", s.Name, sites, host)
	case a.Sites != nil && !slices.ContainsFunc(a.Sites, covers):
		return fmt.Errorf("the secret %s cannot be used at %s, which the user has left out of this session's --loginSites. Ask them to sign in", s.Name, host)
	case scheme == "http" && !isLoopback(host):
		return fmt.Errorf("the secret %s needs HTTPS, and this frame is from http://%s. Open the page with https://", s.Name, host)
	}
	return nil
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || hostname.IsUnder(host, "localhost")
}

func isAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

// valueOf returns what to type for a secret. From then on it is masked.
func (a *Access) valueOf(ctx context.Context, s Secret) (value string, err error) {
	if value = s.Value; s.Command != nil {
		if value, err = s.Command.run(ctx, a.Environment); err == nil {
			err = s.checkValue(value)
		}
		if err != nil {
			return "", fmt.Errorf("the command of the secret %s failed: %w. Ask the user to try it in a terminal, and to unlock their password manager", s.Name, err)
		}
	}
	if s.TOTP {
		seed, _ := parseSeed(value) // checkValue has passed it
		a.Vault.remember(secrets.Value{Name: s.Name, Text: seed.key})
		if value, err = seed.code(time.Now()); err != nil {
			return "", err
		}
	}
	typed := secrets.Value{Name: s.Name, Text: value}
	a.Vault.remember(typed)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.typed = withLatest(a.typed, typed)
	a.prefixes.Store(secrets.NewPrefixMasker(a.typed))
	return value, nil
}
