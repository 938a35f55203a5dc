//go:build !unix

package socket

// Elsewhere a closed connection shows only when it is next used.
func peek(uintptr) State { return Quiet }
