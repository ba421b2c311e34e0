package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/browser/chrome"
	"cdmcp-mux/internal/browser/extbridge"
	"cdmcp-mux/internal/config"
)

const (
	// consentTimeout is how long a person has to answer Chrome's question. One attempt is made, so that it is asked once.
	consentTimeout = 2 * time.Minute
	consentNotice  = "waiting for the browser to accept the connection. If Chrome asks whether to allow remote debugging, press Allow"
)

// remote is a browser that is running already.
type remote struct {
	key  string // equal for clients that may share a connection; it may hold secrets
	name string // for people
	dial func(ctx context.Context) (*cdp.Conn, error)
	// delayNotice, if there is one, tells the client why dial may take a while.
	delayNotice string
	// profile is nil unless the way to the browser is the extension.
	profile *extbridge.Profile
}

// remoteFor returns the running browser that the options name, or nil if they ask for a launch.
func (p *Pool) remoteFor(ctx context.Context, launch config.Launch) (*remote, error) {
	if !launch.Extension {
		return remoteAtEndpoint(launch)
	}
	profile, err := p.Extensions.Find(ctx, launch.ExtensionName)
	if err != nil {
		return nil, err
	}
	return &remote{
		key: "extension " + profile.About().Run, name: "extension " + profile.About().Name, profile: profile,
		dial: func(context.Context) (*cdp.Conn, error) { return profile.Conn, nil },
	}, nil
}

func remoteAtEndpoint(launch config.Launch) (*remote, error) {
	endpoint := cmp.Or(launch.WSEndpoint, launch.BrowserURL)
	if launch.AutoConnect && endpoint == "" {
		if endpoint = announcedEndpoint(launch); endpoint == "" {
			return nil, errors.New("no running Chrome accepts remote debugging. Start Chrome, and turn that on at chrome://inspect/#remote-debugging")
		}
	}
	if endpoint == "" {
		return nil, nil
	}
	address, err := url.Parse(endpoint)
	if err != nil {
		return nil, errors.New("the browser's address is not a URL")
	}
	headers := http.Header{}
	for name, value := range launch.WSHeaders {
		headers.Set(name, value)
	}
	// Chrome's own path only names its run, so all ways to one Chrome share a connection. A grid's may choose a browser.
	r := &remote{key: fmt.Sprint(endpoint, headers), name: address.Host, delayNotice: consentNotice}
	if path := strings.Trim(address.Path, "/"); (path == "" || strings.HasPrefix(path, "devtools/browser")) && address.RawQuery == "" {
		r.key = fmt.Sprint(address.User, strings.Replace(address.Host, "localhost:", "127.0.0.1:", 1), headers)
	}
	r.dial = func(ctx context.Context) (*cdp.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, consentTimeout)
		defer cancel()
		conn, err := dialEndpoint(ctx, address, headers)
		if errors.Is(err, context.DeadlineExceeded) {
			return nil, fmt.Errorf("the browser at %s did not accept the connection within %s. Call again, and press Allow when Chrome asks", r.name, consentTimeout)
		}
		if failure, ok := errors.AsType[*url.Error](err); ok { // its text has the whole address, with any token
			err = failure.Err
		}
		if err != nil {
			return nil, fmt.Errorf("cannot connect to the browser at %s: %w. Check that it runs with remote debugging on, and that it was allowed", r.name, err)
		}
		return conn, nil
	}
	return r, nil
}

func announcedEndpoint(launch config.Launch) string {
	if launch.UserDataDir != "" {
		return chrome.ActiveEndpoint(launch.UserDataDir)
	}
	for _, daily := range chrome.DailyProfiles() {
		if endpoint := chrome.ActiveEndpoint(daily.Dir); endpoint != "" && daily.Channel == launch.Channel {
			return endpoint
		}
	}
	return ""
}

// dialEndpoint asks an HTTP address for its WebSocket first.
func dialEndpoint(ctx context.Context, address *url.URL, headers http.Header) (*cdp.Conn, error) {
	if strings.HasPrefix(address.Scheme, "ws") {
		return cdp.DialWebSocket(ctx, address.String(), headers)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.JoinPath("json", "version").String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header = headers
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var version struct {
		Endpoint string `json:"webSocketDebuggerUrl"`
	}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&version) != nil || version.Endpoint == "" {
		return nil, fmt.Errorf("/json/version names no WebSocket (HTTP %d); for debugging that was turned on inside Chrome, use --autoConnect", response.StatusCode)
	}
	return cdp.DialWebSocket(ctx, version.Endpoint, headers)
}
