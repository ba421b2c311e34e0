package files

import (
	"bytes"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Save is Path.Save for a trusted path.
func Save(path string, content []byte) error { return Trusted(path).Save(content) }

// Text decodes a text file, with or without a byte order mark.
func Text(saved io.Reader) io.Reader {
	return transform.NewReader(saved, unicode.BOMOverride(transform.Nop))
}

// ReadText reads a whole file and decodes it like Text. No file rule applies, so the path must be trusted.
func ReadText(path string) ([]byte, error) { return readText(os.Open(path)) }

// ReadText reads the whole file and decodes it like Text.
func (p Path) ReadText() ([]byte, error) { return readText(p.Open()) }

func readText(file *os.File, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(Text(file))
}

// LineAt returns the 1-based line number of a byte offset.
func LineAt(content []byte, offset int64) int { return 1 + bytes.Count(content[:offset], []byte("\n")) }
