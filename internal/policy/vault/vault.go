package vault

import (
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"cdmcp-mux/internal/policy/secrets"
)

// maxRemembered bounds the values that are masked although the file does not hold them.
const maxRemembered = 64

// Vault is a daemon's view of the file, as of the last Refresh. All sessions share it.
type Vault struct {
	path   string
	masker atomic.Pointer[secrets.Masker] // nil while there is nothing to mask

	mu      sync.Mutex  // guards the fields below; it is held while the file is read
	file    fs.FileInfo // nil if there is none
	secrets []Secret    // while the file is unreadable these are the last good ones, which are still masked
	err     error
	// typed are the latest values that sessions have used. Pages may still show one after its secret has changed.
	typed []secrets.Value
}

// Open reads the file, which need not exist.
func Open(path string) *Vault {
	v := &Vault{path: path}
	v.Refresh()
	return v
}

// Refresh reads the file again if it has changed.
func (v *Vault) Refresh() {
	v.mu.Lock()
	defer v.mu.Unlock()
	now, _ := os.Stat(v.path)
	if now == nil && v.file == nil || now != nil && v.file != nil && os.SameFile(now, v.file) && now.ModTime().Equal(v.file.ModTime()) && now.Size() == v.file.Size() {
		return
	}
	loaded, err := Load(v.path)
	if v.file, v.err = now, err; err == nil {
		v.secrets = loaded
		v.rebuildMasker()
	}
}

// Mask returns the text without any secret's value. It takes no lock.
func (v *Vault) Mask(text string) string { return v.masker.Load().Mask(text) }

// IsEmpty reports whether there is nothing to mask.
func (v *Vault) IsEmpty() bool { return v.masker.Load() == nil }

func (v *Vault) all() ([]Secret, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.err != nil {
		return nil, v.err
	}
	return v.secrets, nil
}

func (v *Vault) remember(value secrets.Value) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.typed = withLatest(v.typed, value)
	v.rebuildMasker()
}

func withLatest(values []secrets.Value, latest secrets.Value) []secrets.Value {
	values = slices.DeleteFunc(values, func(v secrets.Value) bool { return v == latest })
	return slices.Insert(values[:min(len(values), maxRemembered-1)], 0, latest)
}

// rebuildMasker needs v.mu held.
func (v *Vault) rebuildMasker() {
	values := slices.Clone(v.typed)
	for _, s := range v.secrets {
		value := secrets.Value{Name: s.Name, Text: s.Value}
		if s.TOTP {
			seed, _ := parseSeed(s.Value) // Load has checked it
			value.Text = seed.key
		}
		if s.Command == nil && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	v.masker.Store(secrets.NewMasker(values))
}
