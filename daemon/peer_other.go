//go:build !linux && !darwin

package daemon

import "os"

// peerUID cannot be asked for here, so the access list of the socket's folder must do.
func peerUID(int) (int, error) { return os.Geteuid(), nil }
