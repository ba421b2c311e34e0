package vault

import (
	"context"
	"slices"
	"time"

	"cdmcp-mux/internal/policy/secrets"
)

// Text is what an agent wants typed, with the secrets that it refers to.
type Text struct {
	access *Access
	parts  []secrets.Part
	used   []Secret
}

// CheckOrigin returns an error unless all the secrets may be typed into a frame with this origin or URL.
func (t *Text) CheckOrigin(origin string) error {
	for _, s := range t.used {
		if err := t.access.checkOrigin(s, origin); err != nil {
			return err
		}
	}
	return nil
}

// Timeout is the longest that Reveal may take.
func (t *Text) Timeout() (total time.Duration) {
	for _, s := range t.used {
		if s.Command != nil {
			total += s.Command.timeout()
		}
	}
	return total
}

// Reveal returns the text with the secrets' values, if the origin may have them. No command runs for an origin that may not.
func (t *Text) Reveal(ctx context.Context, origin string) ([]secrets.Part, error) {
	if err := t.CheckOrigin(origin); err != nil {
		return nil, err
	}
	parts := slices.Clone(t.parts)
	for _, s := range t.used {
		value, err := t.access.valueOf(ctx, s)
		if err != nil {
			return nil, err
		}
		for i, part := range parts {
			if part.Name == s.Name {
				parts[i].Text = value
			}
		}
	}
	return parts, nil
}
