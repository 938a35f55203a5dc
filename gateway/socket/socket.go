// Package socket tells whether a peer is still there, without reading from it.
// net/http learns that from a goroutine for each connection, blocked in a read;
// asking only when it matters costs nothing on the usual, short call.
package socket

import (
	"net"
	"syscall"
)

// State is what a read would find.
type State int

// The states.
const (
	Quiet State = iota
	Readable
	Closed
)

// Peek returns at once. A connection that is no socket is always Quiet.
func Peek(c net.Conn) State {
	sc, ok := c.(syscall.Conn)
	if !ok {
		return Quiet
	}
	state := Closed
	if raw, err := sc.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { state = peek(fd) })
	}
	return state
}
