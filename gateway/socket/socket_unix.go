//go:build unix

package socket

import "syscall"

func peek(fd uintptr) State {
	var b [1]byte
	// Go's sockets do not block.
	n, _, err := syscall.Recvfrom(int(fd), b[:], syscall.MSG_PEEK)
	switch {
	case err == syscall.EAGAIN || err == syscall.EINTR:
		return Quiet
	case n > 0:
		return Readable
	}
	return Closed
}
