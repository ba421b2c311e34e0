// Package files decides which files a session's tools may touch, and writes them.
package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/adrg/xdg"
)

// Rules says where one client's tools may read and write.
type Rules struct {
	// Dir is the client's working directory, against which relative paths are resolved.
	Dir string
	// Folders are allowed besides Dir and the roots.
	Folders []string
	// Roots asks the client for its MCP roots, if it can have any. It is called only for a path that is outside the rest.
	Roots func(ctx context.Context) ([]string, error)
	// Unrestricted allows everything to a client without roots.
	Unrestricted bool
	// Private returns the folders that are refused even inside an allowed one.
	Private func() []string
}

type dirKey struct{}

// WithDir gives one call another working directory, as each command of a shell has its own.
func WithDir(ctx context.Context, dir string) context.Context {
	return context.WithValue(ctx, dirKey{}, dir)
}

// Resolve returns the path with its symbolic links resolved, if that is allowed. The file need not exist.
func (r Rules) Resolve(ctx context.Context, path string) (string, error) {
	if dir, ok := ctx.Value(dirKey{}).(string); ok {
		r.Dir = dir
	}
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		path = filepath.Join(xdg.Home, rest)
	}
	if !filepath.IsAbs(path) {
		if r.Dir == "" {
			return "", fmt.Errorf("%s is relative, and the client has no working directory. Give an absolute path", path)
		}
		path = filepath.Join(r.Dir, path)
	}
	resolved, err := resolveLinks(filepath.Clean(path))
	if err != nil {
		return "", err
	}
	if isUnder(resolved, r.Private()) {
		return "", denied(resolved + " holds the browser's or another session's data")
	}
	allowed := slices.Clone(r.Folders)
	// Desktop clients start their servers in the root folder, which is nobody's choice.
	if r.Dir != "" && r.Dir != filepath.Dir(r.Dir) {
		allowed = slices.Insert(allowed, 0, r.Dir)
	}
	if isUnder(resolved, allowed) {
		return resolved, nil
	}
	var roots []string
	if r.Roots != nil {
		if roots, err = r.Roots(ctx); err != nil {
			return "", err
		}
	}
	if isUnder(resolved, roots) || r.Unrestricted && len(roots) == 0 {
		return resolved, nil
	}
	return "", denied(fmt.Sprintf("%s is outside the allowed folders: %s. Use one of those, or have the user add --workspace",
		resolved, strings.Join(slices.Compact(append(allowed, roots...)), ", ")))
}

// Existing is Resolve for a file that is to be read.
func (r Rules) Existing(ctx context.Context, path string) (string, error) {
	resolved, err := r.Resolve(ctx, path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(resolved)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s does not exist", resolved)
	case err == nil && !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", resolved)
	}
	return resolved, err
}

// FromURL returns the local path of a file: URL.
func FromURL(address string) (string, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "file" || parsed.Opaque != "" || parsed.Host != "" && parsed.Host != "localhost" {
		return "", fmt.Errorf("%s does not name a file on this machine. Write it as file:///folder/name", address)
	}
	if runtime.GOOS == "windows" {
		parsed.Path = strings.TrimPrefix(parsed.Path, "/")
	}
	return filepath.FromSlash(parsed.Path), nil
}

type denied string

func (d denied) Error() string { return "Access denied: " + string(d) }

// resolveLinks resolves as much of the path as exists.
func resolveLinks(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
		return resolved, err
	}
	if _, err := os.Lstat(path); err == nil {
		return "", denied(path + " is a symbolic link to nothing")
	}
	parent, err := resolveLinks(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

func isUnder(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		folder, err := resolveLinks(folder)
		if err != nil {
			return false
		}
		inside, err := filepath.Rel(folder, path)
		return err == nil && filepath.IsLocal(inside)
	})
}
