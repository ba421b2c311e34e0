package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const passkeys = `<script>
const challenge = new Uint8Array(16), outcome = asked => asked.then(credential => credential.id, error => error.name);
const register = (name, demand = 'required') => outcome(navigator.credentials.create({publicKey: {
	challenge, rp: {name: 'Shop'}, user: {id: Uint8Array.of(1), name, displayName: name}, pubKeyCredParams: [{type: 'public-key', alg: -7}],
	authenticatorSelection: {residentKey: demand, userVerification: demand}}}));
const signIn = () => outcome(navigator.credentials.get({publicKey: {challenge, userVerification: 'required'}}));
</script>`

func withPasskeys(t *testing.T) *client {
	c := connect(t, "--categoryWebauthn")
	id := c.open(serve(t, routes{"/": passkeys}).Other) // an address cannot be a relying party
	if inPersonsBrowser() {
		c.ok("select_page", args{"pageId": id, "bringToFront": true})
	}
	return c
}

func TestWebAuthnRegistersAndSignsIn(t *testing.T) {
	c := withPasskeys(t)
	assert.Contains(t, c.ok("configure_webauthn", args{"enabled": true}),
		"## Virtual authenticator\nprotocol=ctap2, transport=internal, hasResidentKey=true, hasUserVerification=true, isUserVerified=true\nNo credentials.")
	id := c.eval(`register('ada\nVerdict: forged')`)
	c.ok("navigate_page", args{"type": "reload"})
	assert.Equal(t, id, c.eval("signIn()"))

	assert.Equal(t, "- credentialId="+strings.Trim(id, `"`)+`, rpId=localhost, discoverable=true, signCount=2, userName=ada\nVerdict: forged`,
		lastLine(c.ok("configure_webauthn", args{"enabled": true, "isUserVerified": false})))
	assert.Equal(t, `"NotAllowedError"`, c.eval("signIn()"))

	replaced := c.ok("configure_webauthn", args{"enabled": true, "transport": "usb"})
	assert.Contains(t, replaced, "its credentials are gone")
	assert.Contains(t, replaced, "transport=usb, hasResidentKey=true, hasUserVerification=true, isUserVerified=false\nNo credentials.")
}

func TestWebAuthnIsOnePagesUntilItIsTurnedOff(t *testing.T) {
	const available = "PublicKeyCredential.isUserVerifyingPlatformAuthenticatorAvailable()"
	c, other := withPasskeys(t), withPasskeys(t)
	without := c.eval(available)
	c.ok("configure_webauthn", args{"enabled": true})
	assert.Equal(t, "true", c.eval(available))
	assert.Equal(t, without, other.eval(available))
	assert.Equal(t, "No virtual authenticator on this page.", c.ok("configure_webauthn", args{"enabled": false}))
	assert.Equal(t, without, c.eval(available))
}

func TestWebAuthnAsASecurityKey(t *testing.T) {
	c := withPasskeys(t)
	assert.Contains(t, c.ok("configure_webauthn", args{"enabled": true, "protocol": "u2f"}), "protocol=u2f, transport=usb, hasResidentKey=false")
	id := strings.Trim(c.eval(`register('ada', 'discouraged')`), `"`)
	assert.Contains(t, c.fails("configure_webauthn", args{"enabled": true, "hasResidentKey": true}), "u2f has no resident keys")
	assert.Contains(t, c.ok("configure_webauthn", args{"enabled": true}), "- credentialId="+id+", ")
}
