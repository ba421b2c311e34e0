//go:build !windows

package extension

import "path/filepath"

// Browsers look for the manifest in their user data folder. Only Windows needs registry keys.
func manifestPath(userDataDir string) string {
	return filepath.Join(userDataDir, "NativeMessagingHosts", hostName+".json")
}

func (Registration) addRegistryKeys() error    { return nil }
func (Registration) checkRegistryKeys() error  { return nil }
func (Registration) removeRegistryKeys() error { return nil }
