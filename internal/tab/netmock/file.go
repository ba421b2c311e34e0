package netmock

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/network"

	"cdmcp-mux/internal/policy/files"
)

type file struct {
	rules       files.Rules
	path        string
	contentType string
}

// File answers with what a local file holds at the time of each request.
func File(ctx context.Context, rules files.Rules, path string) (Source, error) {
	resolved, err := rules.Existing(ctx, path)
	if err != nil {
		return nil, err
	}
	f := file{rules, resolved, cmp.Or(mime.TypeByExtension(filepath.Ext(path)), "application/octet-stream")}
	_, err = f.read(ctx)
	return f, err
}

func (f file) String() string { return fmt.Sprintf("%s (%s)", f.path, f.contentType) }

func (f file) read(ctx context.Context) ([]byte, error) {
	path, err := f.rules.Existing(ctx, f.path) // it may have become a link since
	if err != nil {
		return nil, err
	}
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return readBody(opened)
}

func (f file) answer(ctx context.Context, request *network.Request) (answer, error) {
	header := http.Header{"Content-Type": {f.contentType}, "Cache-Control": {"no-store"}}
	// A file has no way to say that another origin may read it, and a mocked API is often on one.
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
