package netmock

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"

	"github.com/chromedp/cdproto/network"

	"cdmcp-mux/internal/policy/files"
)

type file struct {
	rules       files.Rules
	path        files.Path
	contentType string
}

// File answers with what a local file holds at the time of each request.
func File(ctx context.Context, rules files.Rules, path files.Path) (Source, error) {
	f := file{rules, path, cmp.Or(mime.TypeByExtension(path.Extension()), "application/octet-stream")}
	_, err := f.read(ctx)
	return f, err
}

func (f file) String() string { return fmt.Sprintf("%s (%s)", f.path, f.contentType) }

func (f file) read(ctx context.Context) ([]byte, error) {
	path, err := f.rules.Resolve(ctx, f.path.String()) // it may have become a link since
	if err != nil {
		return nil, err
	}
	opened, err := path.Open()
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return readBody(opened)
}

func (f file) answer(ctx context.Context, request *network.Request) (answer, error) {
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
	body, err := f.read(ctx)
	return answer{http.StatusOK, header, body}, err
}
