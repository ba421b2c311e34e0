//go:build !linux && !darwin

package daemon

import "os"

// peerUID is unavailable on this system, which relies on the access list of the socket's folder.
func peerUID(int) (int, error) { return os.Geteuid(), nil }
