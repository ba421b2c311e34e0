package sites

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/chromedp/cdproto/cdp/jsonv2"

	"cdmcp-mux/internal/policy/files"
	"cdmcp-mux/internal/policy/hostname"
)

const (
	fileVersion = 1
	fileExample = `{"version": 1, "sites": {"example.com": "deny"}}`
)

type stored struct {
	Version int                 `json:"version"`
	Sites   map[string]Decision `json:"sites"`
}

func save(path string, byHost map[string]Decision) error {
	encoded, _ := json.MarshalIndent(stored{fileVersion, byHost}, "", "  ") // cannot fail
	return files.Save(path, append(encoded, '\n'))
}

func load(path string) (map[string]Decision, error) {
	content, err := files.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]Decision{}, nil
	}
	var file stored
	if err == nil {
		file, err = decode(content)
	}
	if file.Version > fileVersion {
		return nil, fmt.Errorf("%s has version %d, and this cdmcp-mux reads version %d. Upgrade it", path, file.Version, fileVersion)
	}
	byHost := map[string]Decision{}
	for site, word := range file.Sites {
		host, decision := hostname.Of(site), Decision(strings.ToLower(strings.TrimSpace(string(word))))
		if host == "" || decision != Allow && decision != Deny {
			err = fmt.Errorf("%q: %q is not a host with allow or deny", site, word)
		} else if byHost[host] != Deny { // if two entries name the same host, deny wins
			byHost[host] = decision
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the site rules in %s cannot be read: %w. The user must fix or remove that file", path, err)
	}
	return byHost, nil
}

// decode rejects files in which a deny rule would be lost silently: a rule outside "sites", or a duplicate key.
func decode(content []byte) (file stored, _ error) {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(content, &file)); ok {
		return file, fmt.Errorf("it is not plain JSON at line %d", files.LineAt(content, syntax.Offset))
	}
	strict := json.NewDecoder(bytes.NewReader(content))
	strict.DisallowUnknownFields()
	if strict.Decode(&file) != nil || file.Sites == nil {
		return file, errors.New("it does not have the form " + fileExample)
	}
	if jsonv2.Unmarshal(content, new(stored)) != nil { // only json/v2 rejects duplicate keys
		return file, errors.New("it has a duplicate key")
	}
	return file, nil
}
