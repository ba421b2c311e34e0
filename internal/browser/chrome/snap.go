package chrome

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// IsSnap reports whether a browser is confined by snap, directly or behind Ubuntu's wrapper script.
func IsSnap(executable string) bool {
	resolved, _ := filepath.EvalSymlinks(executable) // on failure, "" does not match
	if strings.HasPrefix(executable, "/snap/") || filepath.Base(resolved) == "snap" {
		return true
	}
	file, err := os.Open(executable)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 8<<10)) // on failure, check what was read
	return bytes.HasPrefix(start, []byte("#!")) && bytes.Contains(start, []byte("/snap/bin/chromium"))
}
