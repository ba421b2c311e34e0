package netmock

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/chromedp/cdproto/network"

	"cdmcp-mux/internal/config"
)

const (
	upstreamTimeout = 30 * time.Second
	maxRedirects    = 10
)

// harmlessHeaders are the request headers that may be sent to a different origin.
var harmlessHeaders = []string{"Accept", "Accept-Language", "Cache-Control", "Origin", "Pragma", "Range", "User-Agent"}

type upstream struct {
	url       *url.URL
	siteError func(url string) error
	transport *http.Transport
}

// Upstream answers from another URL, with the session's proxy and site rules. It fails unless the address is an HTTP(S) URL.
func Upstream(address string, options config.Options, siteError func(url string) error) (Source, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("must be a URL that starts with http:// or https://")
	}
	return upstream{parsed, siteError, &http.Transport{
		Proxy:             func(r *http.Request) (*url.URL, error) { return proxyFor(options.ProxyServer, r.URL) },
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: options.AcceptInsecureCerts},
		DisableKeepAlives: true, // so that a mock has nothing to close
	}}, nil
}

func (u upstream) String() string { return u.url.Redacted() }

func (u upstream) answer(ctx context.Context, request *network.Request) (answer, error) {
	if request.Method != http.MethodGet && request.Method != http.MethodHead {
		return answer{}, fmt.Errorf("upstream answers only GET and HEAD, and this was a %s. Use body, or a narrower route", request.Method)
	}
	if err := u.siteError(u.url.String()); err != nil { // the rules may have changed
		return answer{}, err
	}
	original, err := url.Parse(request.URL)
	if err != nil {
		return answer{}, err
	}
	outgoing, err := http.NewRequestWithContext(ctx, request.Method, u.url.String(), nil)
	if err != nil {
		return answer{}, err
	}
	outgoing.Header = headerOf(request)
	outgoing.Header.Del("Accept-Encoding") // the transport asks for what it can decode
	stripCredentials(outgoing, original)
	client := http.Client{Transport: u.transport, Timeout: upstreamTimeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return errors.New("too many redirects")
		}
		stripCredentials(next, original)
		return u.siteError(next.URL.String())
	}}
	response, err := client.Do(outgoing)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := readBody(response.Body)
	return answer{response.StatusCode, response.Header, body}, err
}

// stripCredentials removes all but harmlessHeaders from a request that goes to a different origin than the page intended.
func stripCredentials(request *http.Request, meantFor *url.URL) {
	if request.URL.Scheme != meantFor.Scheme || request.URL.Host != meantFor.Host {
		maps.DeleteFunc(request.Header, func(name string, _ []string) bool { return !slices.Contains(harmlessHeaders, name) })
	}
}
