package daemon

import (
	"errors"
	"fmt"
	"net"
)

// checkPeer refuses another user's process, in case the socket's mode has let it connect.
func checkPeer(conn *net.UnixConn, owner int) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var uid int
	var failure error
	err = raw.Control(func(fd uintptr) { uid, failure = peerUID(int(fd)) })
	if err := errors.Join(err, failure); err != nil {
		return err
	}
	if uid != owner {
		return fmt.Errorf("the peer is user %d", uid)
	}
	return nil
}
