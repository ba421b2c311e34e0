package paths

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/adrg/xdg"
)

func shortFolder() string { return filepath.Join(xdg.Home, ".cdmcp-mux") }

// ownedByUser relies on the access list that everything in a user's profile inherits.
func ownedByUser(fs.FileInfo) bool { return true }

func prepareCustom(dir string) error { return os.MkdirAll(dir, 0o700) }
