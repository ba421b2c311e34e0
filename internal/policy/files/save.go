package files

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Save writes a file that only the user can read. It appears whole or not at all, and its folders are made.
func Save(path string, content []byte) error {
	return SaveFrom(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// SaveFrom is Save for content that is too large to hold.
func SaveFrom(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".partial-*")
	if err != nil {
		return err
	}
	if err = errors.Join(write(partial), partial.Sync(), partial.Close()); err == nil {
		err = os.Rename(partial.Name(), path)
	}
	if err != nil {
		_ = os.Remove(partial.Name()) // the first error is the one to tell
	}
	return err
}

// WithExtension replaces the extension of a file's name, so that a tool never overwrites a file of another kind.
func WithExtension(path, extension string) string {
	if strings.EqualFold(filepath.Ext(path), extension) {
		return path
	}
	return strings.TrimSuffix(path, filepath.Ext(path)) + extension
}

// Text reads what a person has saved, whichever byte order mark their editor gave it.
func Text(saved io.Reader) io.Reader {
	return transform.NewReader(saved, unicode.BOMOverride(transform.Nop))
}

// ReadText is Text for a whole file.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(Text(file))
}

// LineAt is the number, from 1, of the line in which a decoder has stopped.
func LineAt(content []byte, offset int64) int { return 1 + bytes.Count(content[:offset], []byte("\n")) }
