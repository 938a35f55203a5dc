package upstream

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"time"
)

// Tick is the longest that a Watcher goes unasked while a reply is being read.
const Tick = 500 * time.Millisecond

// Watcher decides how long a call is worth waiting for.
type Watcher interface {
	// Watch is called from within reads, about once a Tick, whether the server
	// is silent or not. An error ends the call with that error.
	Watch() error
}

// WatcherFunc is a function as a Watcher.
type WatcherFunc func() error

// Watch implements Watcher.
func (f WatcherFunc) Watch() error { return f() }

type conn struct {
	socket    patient
	reader    *bufio.Reader
	writer    io.Writer
	idleSince time.Time
}

// patient is a socket whose reads wake up to ask a Watcher. It lies under TLS
// and the header parser, which so never see a deadline pass.
type patient struct {
	net.Conn
	timeout time.Duration
	watcher Watcher

	// heard is whether a read has succeeded since the deadline was set.
	heard      bool
	quietSince time.Time
	// Setting a deadline moves a timer, so a busy connection keeps its own
	// for as long as they serve.
	readDeadline, writeDeadline time.Time
	// failed is why waiting was given up.
	failed error
}

// await starts the wait for a reply.
func (p *patient) await(w Watcher) {
	p.watcher, p.heard, p.quietSince = w, false, time.Now()
	if p.readDeadline.Sub(p.quietSince) < Tick/2 {
		p.wakeAfter(p.quietSince)
	}
}

func (p *patient) wakeAfter(now time.Time) {
	p.readDeadline = now.Add(Tick)
	_ = p.SetReadDeadline(p.readDeadline)
}

// beforeWrite allows the next write a minute, or the timeout if that is less.
func (p *patient) beforeWrite() {
	if deadline := time.Now().Add(min(p.timeout, time.Minute)); deadline.After(p.writeDeadline) {
		p.writeDeadline = deadline.Add(Tick)
		_ = p.SetWriteDeadline(p.writeDeadline)
	}
}

func (p *patient) Read(b []byte) (int, error) {
	for p.failed == nil {
		n, err := p.Conn.Read(b)
		if err == nil || !errors.Is(err, os.ErrDeadlineExceeded) {
			p.heard = true
			return n, err
		}
		now := time.Now()
		if p.heard {
			p.heard, p.quietSince = false, now
		}
		if now.Sub(p.quietSince) >= p.timeout {
			p.failed = ErrSilent
		} else if p.watcher != nil {
			p.failed = p.watcher.Watch()
		}
		p.wakeAfter(now)
	}
	return 0, p.failed
}
