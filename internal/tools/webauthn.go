package tools

import (
	"cmp"
	"context"
	"encoding/base64"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/webauthn"

	"cdmcp-mux/internal/base/feature"
	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/config"
	"cdmcp-mux/upstream"
)

func webAuthnTools() []*Tool {
	return []*Tool{
		{Name: "configure_webauthn", Description: "Give the page a virtual passkey authenticator, and list its credentials.",
			Needs: needs(config.WebAuthn), page: lockOnly, run: handle(configureWebAuthn)},
	}
}

type webAuthnArguments struct {
	Enabled             bool                            `json:"enabled"`
	Protocol            webauthn.AuthenticatorProtocol  `json:"protocol,omitempty" enum:"ctap2,u2f"`
	Transport           webauthn.AuthenticatorTransport `json:"transport,omitempty" enum:"internal,usb,nfc,ble,hybrid"`
	HasResidentKey      *bool                           `json:"hasResidentKey,omitempty"`
	HasUserVerification *bool                           `json:"hasUserVerification,omitempty"`
	IsUserVerified      *bool                           `json:"isUserVerified,omitempty"`
}

// authenticator is a tab's virtual authenticator. The tab's turn guards it.
type authenticator struct {
	id      webauthn.AuthenticatorID // "" while there is none
	options webauthn.VirtualAuthenticatorOptions
}

var defaultAuthenticator = webauthn.VirtualAuthenticatorOptions{
	Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: webauthn.AuthenticatorTransportInternal,
	HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
}

// applyTo returns the options, overridden by the arguments that were given.
func (args webAuthnArguments) applyTo(o webauthn.VirtualAuthenticatorOptions) (webauthn.VirtualAuthenticatorOptions, error) {
	o.Protocol = cmp.Or(args.Protocol, o.Protocol)
	isU2F := o.Protocol == webauthn.AuthenticatorProtocolU2f
	needsCTAP2 := func(t webauthn.AuthenticatorTransport) bool {
		return t == webauthn.AuthenticatorTransportInternal || t == webauthn.AuthenticatorTransportHybrid
	}
	if isU2F {
		o.HasResidentKey, o.HasUserVerification = false, false
		if needsCTAP2(o.Transport) {
			o.Transport = webauthn.AuthenticatorTransportUsb
		}
	}
	o.Transport = cmp.Or(args.Transport, o.Transport)
	o.HasResidentKey = *cmp.Or(args.HasResidentKey, &o.HasResidentKey)
	o.HasUserVerification = *cmp.Or(args.HasUserVerification, &o.HasUserVerification)
	o.IsUserVerified = *cmp.Or(args.IsUserVerified, &o.IsUserVerified)
	if isU2F && (o.HasResidentKey || o.HasUserVerification || needsCTAP2(o.Transport)) {
		return o, invalid("protocol", "u2f has no resident keys, no user verification, and only the transports usb, nfc and ble")
	}
	return o, nil
}

func configureWebAuthn(ctx context.Context, c *call, args webAuthnArguments) error {
	a, s := feature.Get[authenticator](&c.tab.Features), c.tab.Session()
	if !args.Enabled {
		*a = authenticator{}
		c.body.add("No virtual authenticator on this page.")
		return cdp.Do(ctx, s, webauthn.Disable, cdptypes.Empty{})
	}
	wanted, err := args.applyTo(cmp.Or(a.options, defaultAuthenticator))
	if err != nil {
		return err
	}
	before := a.id
	if err := a.apply(ctx, s, wanted); err != nil {
		return err
	}
	if before != "" && before != a.id {
		c.header.add("The authenticator has been replaced, and its credentials are gone.")
	}
	if c.session.Browser().Can(upstream.BackgroundTabs) && before == "" {
		c.header.add("Chrome lets only a tab in front use it. Call select_page with bringToFront.")
	}
	return a.describe(ctx, s, &c.body)
}

// apply replaces the authenticator, which loses its credentials, unless only IsUserVerified changes.
func (a *authenticator) apply(ctx context.Context, s *cdp.Session, wanted webauthn.VirtualAuthenticatorOptions) error {
	if a.options.IsUserVerified = wanted.IsUserVerified; a.options == wanted {
		return cdp.Do(ctx, s, webauthn.SetUserVerified, webauthn.SetUserVerifiedParams{AuthenticatorID: a.id, IsUserVerified: wanted.IsUserVerified})
	}
	*a = authenticator{}
	cdp.Post(s, webauthn.Disable, cdptypes.Empty{})
	cdp.Post(s, webauthn.Enable, webauthn.EnableParams{EnableUI: new(false)})
	added, err := cdp.Call(ctx, s, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{Options: &wanted})
	if err != nil {
		cdp.Post(s, webauthn.Disable, cdptypes.Empty{})
		return err
	}
	*a = authenticator{added.AuthenticatorID, wanted}
	return nil
}

func (a *authenticator) describe(ctx context.Context, s *cdp.Session, to *lines) error {
	stored, err := cdp.Call(ctx, s, webauthn.GetCredentials, webauthn.GetCredentialsParams{AuthenticatorID: a.id})
	if err != nil {
		return err
	}
	o := a.options
	to.add("## Virtual authenticator")
	to.add("protocol=%s, transport=%s, hasResidentKey=%t, hasUserVerification=%t, isUserVerified=%t",
		o.Protocol, o.Transport, o.HasResidentKey, o.HasUserVerification, o.IsUserVerified)
	if len(stored.Credentials) == 0 {
		to.add("No credentials.")
		return nil
	}
	to.add("### Credentials")
	for _, credential := range stored.Credentials {
		var user string
		if credential.UserName != "" {
			user = ", userName=" + text.Cut(credential.UserName, 100, "…")
		}
		to.add("- credentialId=%s, rpId=%s, discoverable=%t, signCount=%.0f%s", base64.RawURLEncoding.EncodeToString(credential.CredentialID),
			cmp.Or(credential.RpID, "unknown"), credential.IsResidentCredential, credential.SignCount, user)
	}
	return nil
}
