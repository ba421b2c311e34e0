package policy

import "cdmcp-mux/internal/policy/secrets"

// Stored secrets are masked first: a pattern could replace the start of one, and leave a rest that no longer matches.

// Mask hides stored secrets, and the passwords that a GET form has put in URLs. It applies to every result.
func (p *Policy) Mask(text string) string { return secrets.MaskPasswordsIn(p.Secrets.Mask(text)) }

// MaskRecord is for the journal and the lists of recent calls. It hides all credentials, and whatever the session has typed.
func (p *Policy) MaskRecord(text string) string {
	return p.Typed.Scrub(secrets.MaskPasswordsIn(secrets.MaskText(p.Secrets.Mask(text))))
}

// MaskTraffic replaces Mask for requests and console messages. It hides all credentials in URLs, unless the user has opted out.
func (p *Policy) MaskTraffic(text string) string {
	if text = p.Secrets.Mask(text); !p.RedactTraffic {
		return text
	}
	return secrets.MaskPasswordsIn(secrets.MaskURL(text))
}

// MaskHeader is MaskTraffic for a header's value.
func (p *Policy) MaskHeader(name, value string) string {
	if value = p.Secrets.Mask(value); !p.RedactTraffic {
		return value
	}
	return secrets.MaskHeader(name, value)
}

// MaskBody is MaskTraffic for the body of a request or a response.
func (p *Policy) MaskBody(body string) string {
	if body = p.Secrets.Mask(body); !p.RedactTraffic {
		return body
	}
	return secrets.MaskBody(body)
}
