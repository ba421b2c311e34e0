package browsertest

import (
	"errors"
	"path/filepath"
)

// PythonManual finds Debian's HTML manual of Python: real pages, some of them very large.
func PythonManual() (string, error) {
	found, _ := filepath.Glob("/usr/share/doc/python3.*/html/index.html") // fails only on a malformed pattern
	if len(found) == 0 {
		return "", errors.New("the Python manual is missing. Install Debian's python3-doc, as make test does")
	}
	return filepath.Dir(found[0]), nil
}
