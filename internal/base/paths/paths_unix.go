//go:build unix

package paths

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

func shortFolder() string { return fmt.Sprintf("/tmp/cdmcp-mux-%d", os.Geteuid()) }

func ownedByUser(info fs.FileInfo) bool { return owner(info) == os.Geteuid() }

func owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

// prepareCustom accepts a folder owned by this user or root. If it is world-writable it must be sticky, like /tmp.
func prepareCustom(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	othersMayReplace := info.Mode()&0o002 != 0 && info.Mode()&fs.ModeSticky == 0
	if othersMayReplace || !ownedByUser(info) && owner(info) != 0 {
		return fmt.Errorf("other users control %s. Point CDMCP_MUX_SOCKET into a folder of your own, or unset it", dir)
	}
	return nil
}
