package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// routes maps paths, or http.ServeMux patterns, to an HTML string, a handler or a handler function.
// In a string, {{other}} stands for the same server under another site's name.
type routes map[string]any

// site is a server on loopback that ends with its test.
type site struct {
	URL   string // on 127.0.0.1
	Other string // on localhost, which Chrome gives another process
}

func serve(t *testing.T, all routes) site {
	t.Helper()
	router := http.NewServeMux()
	server := httptest.NewUnstartedServer(router)
	s := site{URL: "http://" + server.Listener.Addr().String()}
	s.Other = strings.Replace(s.URL, "127.0.0.1", "localhost", 1)
	for pattern, route := range all {
		if pattern == "/" {
			pattern = "/{$}"
		}
		switch route := route.(type) {
		case string:
			router.Handle(pattern, html(strings.ReplaceAll(route, "{{other}}", s.Other)))
		case http.Handler:
			router.Handle(pattern, route)
		case func(http.ResponseWriter, *http.Request):
			router.HandleFunc(pattern, route)
		default:
			require.FailNow(t, "a route is neither HTML nor a handler", pattern)
		}
	}
	router.HandleFunc("/favicon.ico", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	server.Start()
	t.Cleanup(func() {
		_ = server.Config.Close() // also ends the requests that a gate still holds
		server.Close()
	})
	return s
}

func html(body string) http.HandlerFunc { return htmlWithStatus(http.StatusOK, body) }

func htmlWithStatus(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, "<!doctype html>", body)
	}
}

// gate is a route that holds its requests until it is opened: slowness without a clock.
type gate struct {
	reached chan struct{} // closed at the first request
	open    func()

	arrive func()
	opened chan struct{}
	body   string
}

func newGate(body string) *gate {
	g := &gate{reached: make(chan struct{}), opened: make(chan struct{}), body: body}
	g.arrive, g.open = sync.OnceFunc(func() { close(g.reached) }), sync.OnceFunc(func() { close(g.opened) })
	return g
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.arrive()
	select {
	case <-g.opened:
		html(g.body)(w, r)
	case <-r.Context().Done():
	}
}

// receive waits for a channel.
func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-bounded(t).Done():
		require.FailNow(t, "waited in vain")
	}
	return value
}
