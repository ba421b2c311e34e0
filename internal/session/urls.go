package session

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/files"
)

// CheckURL says why the session may not open the URL, if it may not. It may wait for the person's answer.
func (s *Session) CheckURL(ctx context.Context, url string) error {
	if err := s.checkScheme(ctx, url); err != nil {
		return err
	}
	if s.Options.Launch.Extension && isUnanswered(s.Bars(url)) { // without the extension, no answer would help
		if _, err := s.realm(ctx, ""); err != nil {
			return err
		}
	}
	return s.CheckSite(ctx, url)
}

func (s *Session) checkScheme(ctx context.Context, url string) error {
	scheme, rest, _ := strings.Cut(url, ":")
	switch strings.ToLower(scheme) {
	case "http", "https", "blob":
		return nil
	case "view-source":
		return s.checkScheme(ctx, rest)
	case "about":
		if name, _, _ := strings.Cut(rest, "#"); name == "blank" {
			return nil
		}
	case "data", "javascript":
		if !s.Options.Switches[config.JavaScript] {
			return fmt.Errorf("%s: URLs can run scripts, which the user has turned off with --no-javascript-evaluation", scheme)
		}
		return nil
	case "file":
		return s.checkFileURL(ctx, url)
	case "chrome", "devtools", "chrome-extension", "chrome-untrusted", "edge", "brave":
	default:
		return fmt.Errorf("%q is not an absolute URL that a page can have. Start it with https:// or http://", url)
	}
	return fmt.Errorf("%s is a page of the browser itself, which all sessions share, so it cannot be opened", url)
}

func (s *Session) checkFileURL(ctx context.Context, url string) error {
	if !s.Options.FileNavigations {
		return errors.New("the user has turned file: URLs off with --no-file-navigations")
	}
	path, err := files.FromURL(url)
	if err == nil {
		_, err = s.Files.Resolve(ctx, path)
	}
	return err
}
