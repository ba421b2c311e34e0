package policy

import "cdmcp-mux/internal/policy/secrets"

// Mask hides the passwords that a GET form has put in URLs. It applies to every result.
func (p *Policy) Mask(text string) string { return secrets.MaskPasswordsIn(text) }

// MaskRecord is for the journal and the lists of recent calls. It hides all credentials, and whatever the session has typed.
func (p *Policy) MaskRecord(text string) string { return p.Typed.Scrub(p.Mask(secrets.MaskText(text))) }

// MaskTraffic replaces Mask for requests and console messages. It hides all credentials in URLs, unless the user has opted out.
func (p *Policy) MaskTraffic(text string) string {
	if !p.RedactTraffic {
		return text
	}
	return p.Mask(secrets.MaskURL(text))
}

// MaskHeader is MaskTraffic for a header's value.
func (p *Policy) MaskHeader(name, value string) string {
	if !p.RedactTraffic {
		return value
	}
	return secrets.MaskHeader(name, value)
}

// MaskBody is MaskTraffic for the body of a request or a response.
func (p *Policy) MaskBody(body string) string {
	if !p.RedactTraffic {
		return body
	}
	return secrets.MaskBody(body)
}
