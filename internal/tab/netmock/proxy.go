package netmock

import (
	"errors"
	"net"
	"net/url"
	"strings"
)

// proxyFor reads --proxyServer as Chrome does: "host:port", "socks5://host:port" or "http=a:1;https=b:2".
// It returns nil for a direct connection. Of a list of fallbacks it takes the first.
func proxyFor(rules string, target *url.URL) (*url.URL, error) {
	host := target.Hostname()
	if host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host).IsLoopback() {
		return nil, nil
	}
	chosen, scheme := "", "http"
	for rule := range strings.SplitSeq(rules, ";") {
		use, proxies, limited := strings.Cut(strings.TrimSpace(rule), "=")
		if !limited && use != "" {
			chosen, scheme = use, "http"
			break
		}
		if use == target.Scheme {
			chosen, scheme = proxies, "http"
			break
		}
		if use == "socks" {
			chosen, scheme = proxies, "socks4"
		}
	}
	chosen, _, _ = strings.Cut(chosen, ",")
	if chosen == "" || chosen == "direct://" {
		return nil, nil
	}
	if !strings.Contains(chosen, "://") {
		chosen = scheme + "://" + chosen
	}
	proxy, err := url.Parse(strings.Replace(chosen, "socks://", "socks5://", 1))
	if err != nil || proxy.Scheme != "http" && proxy.Scheme != "https" && proxy.Scheme != "socks5" {
		return nil, errors.New("upstream supports only http, https and socks5 proxies, and --proxyServer is none of these. Use body instead")
	}
	return proxy, nil
}
