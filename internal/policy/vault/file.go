package vault

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"cdmcp-mux/internal/base/paths"
	"cdmcp-mux/internal/policy/files"
)

const (
	fileVersion = 1
	maxSecrets  = 200
	lockTimeout = 10 * time.Second
)

type stored struct {
	Version int      `json:"version"`
	Secrets []Secret `json:"secrets"`
}

// Load reads the file, which need not exist.
func Load(path string) ([]Secret, error) {
	content, err := files.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var file stored
	if err == nil && (json.Unmarshal(content, &file) != nil || file.Version < 1) {
		err = errors.New("it is not the JSON that cdmcp-mux secret set writes") // the decoder's message would quote the file
	}
	if file.Version > fileVersion {
		return nil, fmt.Errorf("%s has version %d, and this cdmcp-mux reads version %d. Upgrade it", path, file.Version, fileVersion)
	}
	for i := 0; i < len(file.Secrets) && err == nil; i++ {
		if file.Secrets[i], err = file.Secrets[i].checked(); err != nil {
			err = fmt.Errorf("entry %d: %w", i+1, err)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the secrets in %s cannot be read: %w. The user must fix or remove that file", path, err)
	}
	return file.Secrets, nil
}

// Set stores a secret, and reports whether it has replaced one of that name.
func Set(path string, secret Secret) (replaced bool, err error) {
	if secret, err = secret.checked(); err != nil {
		return false, err
	}
	err = update(path, secret.Name, func(others []Secret, existed bool) ([]Secret, error) {
		if replaced = existed; len(others) >= maxSecrets {
			return nil, fmt.Errorf("there are %d secrets, which is the limit. Remove one with cdmcp-mux secret remove", maxSecrets)
		}
		return append(others, secret), nil
	})
	return replaced, err
}

// Remove deletes a secret.
func Remove(path, name string) error {
	return update(path, name, func(others []Secret, existed bool) ([]Secret, error) {
		if !existed {
			return nil, fmt.Errorf("there is no secret %q. See them with cdmcp-mux secret list", name)
		}
		return others, nil
	})
}

// update passes all secrets but the named one to change, and stores its result. It locks the file, since several commands may run at once.
func update(path, name string, change func(others []Secret, existed bool) ([]Secret, error)) error {
	if err := paths.MakePrivate(filepath.Dir(path)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("%s cannot be locked: %w. Try again", path, err)
	}
	defer lock.Close()
	all, err := Load(path)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(all, func(s Secret) bool { return s.isNamed(name) })
	if all, err = change(others, len(others) < len(all)); err != nil {
		return err
	}
	slices.SortFunc(all, func(a, b Secret) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	encoded, _ := json.MarshalIndent(stored{fileVersion, all}, "", "  ") // cannot fail
	return files.Save(path, append(encoded, '\n'))
}
