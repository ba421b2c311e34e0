//go:build !windows

package extension

import "path/filepath"

// Browsers look for the manifest in their own folder, so it need not be announced.
func manifestPath(userDataDir string) string {
	return filepath.Join(userDataDir, "NativeMessagingHosts", hostName+".json")
}

func (Registration) announce() error       { return nil }
func (Registration) checkAnnounced() error { return nil }
func (Registration) withdraw() error       { return nil }
