package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"cdmcp-mux/internal/policy/secrets"
	"cdmcp-mux/internal/policy/vault"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/tab/keys"
)

// typedSecret is the secret tag of an argument in which {{secret:NAME}} stands for a stored secret.
const typedSecret = "typed"

// secretTexts are a call's arguments that refer to secrets, by their text.
type secretTexts map[string]*vault.Text

// timeout is how long the secrets' commands may take.
func (texts secretTexts) timeout() (total time.Duration) {
	for _, text := range texts {
		total += text.Timeout()
	}
	return total
}

// findSecrets looks up every reference in the arguments, so that a wrong name fails the call before it has typed anything.
func (c *call) findSecrets(schema *Schema, arguments map[string]any) (texts secretTexts, err error) {
	texts = secretTexts{}
	schema.mapStrings(arguments, func(field *Schema, value string) string {
		if err == nil && field.secret == typedSecret && secrets.HasReference(value) {
			texts[value], err = c.session.Policy.Secrets.Prepare(value)
		}
		return value
	})
	if errors.Is(err, vault.ErrUnknown) && c.tab != nil {
		if usable := c.secretsAt(c.tab.URL()); usable != "" {
			err = fmt.Errorf("%w. This site has %s", err, usable)
		}
	}
	return texts, err
}

// secretsAt lists the references that would work at an origin or URL.
func (c *call) secretsAt(origin string) string {
	var references []string
	for _, s := range c.session.Policy.Secrets.UsableAt(origin) {
		reference := secrets.Reference(s.Name)
		if s.TOTP {
			reference += " (a one-time code)"
		}
		references = append(references, reference)
	}
	return strings.Join(references, ", ")
}

// secretsForSignIn lists the references that would work at the sign-in where an action has ended, if it has.
func (c *call) secretsForSignIn(o *tab.Outcome) string {
	if loginReason(o) == "" && (o.Wall.Kind == "captcha" || !asksForCredentials(o.Document)) {
		return ""
	}
	return c.secretsAt(c.tab.URL())
}

// keepReferences formats typed text for the journal. References to stored secrets stay, so that a replay works, and the rest is masked.
func (c *call) keepReferences(value string) string {
	if _, err := c.session.Policy.Secrets.Prepare(value); err != nil {
		return c.session.Policy.Typed.Remember(value)
	}
	parts := secrets.Split(value)
	for i, part := range parts {
		if !part.IsSecret {
			parts[i].Text = c.session.Policy.Typed.Remember(part.Text)
		}
	}
	return secrets.Join(parts)
}

// fillField fills in a value, or the secrets that it refers to.
func (c *call) fillField(ctx context.Context, uid, value string, onlyTypes bool) (*tab.Outcome, error) {
	if text := c.secrets[value]; text != nil {
		return c.tab.FillSecret(ctx, uid, text)
	}
	return c.tab.Fill(ctx, uid, value, onlyTypes)
}

// typeKeys types a text, or the secrets that it refers to.
func (c *call) typeKeys(ctx context.Context, value string, submit *keys.Chord) (*tab.Outcome, error) {
	if text := c.secrets[value]; text != nil {
		return c.tab.TypeSecret(ctx, text, submit)
	}
	return c.tab.Type(ctx, value, submit)
}

// dialogAnswer answers with a text, or with the secrets that it refers to.
func (c *call) dialogAnswer(accept bool, value *string) tab.Answer {
	if accept && value != nil && c.secrets[*value] != nil {
		return tab.Answer{Accept: true, Secret: c.secrets[*value]}
	}
	return tab.Answer{Accept: accept, Text: value}
}
