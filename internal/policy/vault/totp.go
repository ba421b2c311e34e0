package vault

import (
	"cmp"
	"encoding/base32"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/totp"
)

// shortestSeed is 80 bits in base32. Anything shorter is more likely a code or a recovery code.
const shortestSeed = 16

// seed is what an authenticator app keeps for one account.
type seed struct {
	key     string // base32, in upper case and without padding
	options totp.ValidateOpts
}

// parseSeed reads a seed as sites show it, or an otpauth: URL. Its errors quote no part of either.
func parseSeed(given string) (s seed, err error) {
	given = strings.TrimSpace(given)
	settings := url.Values{"secret": {given}}
	if strings.Contains(given, ":") {
		if settings, err = settingsOf(given); err != nil {
			return s, err
		}
	}
	s.key = strings.ToUpper(strings.Join(strings.FieldsFunc(settings.Get("secret"), func(r rune) bool { return unicode.IsSpace(r) || r == '-' || r == '=' }), ""))
	digits, _ := strconv.Atoi(cmp.Or(settings.Get("digits"), "6"))
	period, _ := strconv.Atoi(cmp.Or(settings.Get("period"), "30"))
	algorithms := map[string]otp.Algorithm{"": otp.AlgorithmSHA1, "SHA1": otp.AlgorithmSHA1, "SHA256": otp.AlgorithmSHA256, "SHA512": otp.AlgorithmSHA512}
	algorithm, isKnown := algorithms[strings.ReplaceAll(strings.ToUpper(settings.Get("algorithm")), "-", "")]
	s.options = totp.ValidateOpts{Period: uint(period), Digits: otp.Digits(digits), Algorithm: algorithm}
	switch _, err := base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString(s.key); {
	case len(s.key) < shortestSeed:
		return s, errors.New("the seed is missing or too short. Give the setup key that the site shows beside its QR code, not a code")
	case err != nil:
		return s, errors.New("the seed is not base32, which has only the letters and the digits 2 to 7. Copy the setup key again")
	case digits < 6 || digits > 8:
		return s, errors.New("the seed's digits must be 6, 7 or 8")
	case period < 1:
		return s, errors.New("the seed's period must be a positive number of seconds")
	case !isKnown:
		return s, errors.New("the seed's algorithm must be SHA1, SHA256 or SHA512")
	}
	if _, err := s.code(time.Now()); err != nil {
		return s, errors.New("the seed has a character too few or too many. Copy the setup key again")
	}
	return s, nil
}

func settingsOf(address string) (url.Values, error) {
	account, query, _ := strings.Cut(address, "?") // the account's label is often not escaped, which url.Parse refuses
	if !strings.HasPrefix(strings.ToLower(account), "otpauth://totp") {
		return nil, errors.New("the seed's URL does not start with otpauth://totp/. Counter-based codes and apps' exports are not supported")
	}
	settings, _ := url.ParseQuery(strings.ToLower(strings.ReplaceAll(query, "&amp;", "&"))) // it skips a malformed issuer
	if settings.Has("encoder") {
		return nil, errors.New("the seed's URL names an encoder, and only codes of digits are supported")
	}
	return settings, nil
}

func (s seed) code(now time.Time) (string, error) {
	return totp.GenerateCodeCustom(s.key, now, s.options)
}
