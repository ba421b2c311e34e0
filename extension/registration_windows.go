package extension

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows/registry"
)

// Browsers find the manifest through the registry, whatever their user data folder.
func manifestPath(string) string { return filepath.Join(Folder(), hostName+".json") }

// keys returns the browser's registry key, or the keys of all browsers if r is for another channel or a custom folder.
func (r Registration) keys() (keys []string) {
	vendors := map[string]string{"Chrome": `Google\Chrome`, "Chromium": "Chromium", "Edge": `Microsoft\Edge`, "Brave": `BraveSoftware\Brave-Browser`}
	for browser, vendor := range vendors {
		if browser == r.Browser || vendors[r.Browser] == "" {
			keys = append(keys, `Software\`+vendor+`\NativeMessagingHosts\`+hostName)
		}
	}
	return keys
}

func (r Registration) addRegistryKeys() error {
	for _, path := range r.keys() {
		key, _, err := registry.CreateKey(registry.CURRENT_USER, path, registry.SET_VALUE)
		if err == nil {
			err = errors.Join(key.SetStringValue("", r.Manifest), key.Close())
		}
		if err != nil {
			return fmt.Errorf(`writing HKCU\%s: %w`, path, err)
		}
	}
	return nil
}

func (r Registration) checkRegistryKeys() error {
	for _, path := range r.keys() {
		key, err := registry.OpenKey(registry.CURRENT_USER, path, registry.QUERY_VALUE)
		if err != nil {
			return err
		}
		named, _, err := key.GetStringValue("")
		if err = errors.Join(err, key.Close()); err != nil || !strings.EqualFold(named, r.Manifest) {
			return fmt.Errorf(`HKCU\%s names %q instead`, path, named)
		}
	}
	return nil
}

func (r Registration) removeRegistryKeys() error {
	for _, path := range r.keys() {
		if err := registry.DeleteKey(registry.CURRENT_USER, path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf(`removing HKCU\%s: %w`, path, err)
		}
	}
	return nil
}
