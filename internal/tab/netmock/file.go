package netmock

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"path/filepath"

	"github.com/chromedp/cdproto/network"

	"cdmcp-mux/internal/policy/files"
)

type file struct {
	path        files.Path
	contentType string
}

// File answers with what a local file holds at the time of each request.
func File(path files.Path) (Source, error) {
	f := file{path, cmp.Or(mime.TypeByExtension(filepath.Ext(path.String())), "application/octet-stream")}
	_, err := f.read()
	return f, err
}

func (f file) String() string { return fmt.Sprintf("%s (%s)", f.path, f.contentType) }

func (f file) read() ([]byte, error) {
	opened, err := f.path.Open()
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return readBody(opened)
}

func (f file) answer(_ context.Context, request *network.Request) (answer, error) {
	header := http.Header{"Content-Type": {f.contentType}, "Cache-Control": {"no-store"}}
	// Allow any CORS request, because a file cannot set headers and a mocked API is often cross-origin.
	asked := headerOf(request)
	for question, permission := range map[string]string{
		"Origin":                         "Access-Control-Allow-Origin",
		"Access-Control-Request-Method":  "Access-Control-Allow-Methods",
		"Access-Control-Request-Headers": "Access-Control-Allow-Headers",
	} {
		if value := asked.Get(question); value != "" {
			header.Set(permission, value)
			header.Set("Access-Control-Allow-Credentials", "true")
		}
	}
	body, err := f.read()
	return answer{http.StatusOK, header, body}, err
}
