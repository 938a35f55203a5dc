package server

import (
	"bytes"
	"errors"
	"io"
	"time"
)

// relay is the body of a reply that is passed on while it arrives. fasthttp
// calls WriteTo, unless the caller is gone already, and then Close.
type relay struct{ *call }

// relayLength is the length of what the caller will get, or -1 if that is not known.
func (c *call) relayLength() int {
	if c.events {
		return -1
	}
	return c.exchange.Length()
}

// SupportsBodyWriteTo implements fasthttp.BodyWriterTo.
func (relay) SupportsBodyWriteTo() bool { return true }

// Read is never called on a fasthttp.BodyWriterTo.
func (relay) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

// WriteTo meters the reply, and settles before it writes the last bytes: a
// caller may send its next call as soon as it has them.
func (r relay) WriteTo(w io.Writer) (int64, error) {
	to := callerWriter{call: r.call, w: w}
	var err error
	if r.events {
		r.relayEvents(&to)
	} else {
		err = r.relayWhole(&to)
	}
	r.extendWriteDeadline()
	return to.written, errors.Join(to.err, err)
}

// Close ends the call.
func (r relay) Close() error {
	if r.holding {
		r.departed = time.Now()
		_, _ = r.WriteTo(io.Discard)
	}
	r.end()
	return nil
}

func (c *call) relayWhole(to *callerWriter) error {
	for to.write(c.reply.bytes[:c.filled]); ; {
		n, err := c.exchange.Read(c.reply.bytes)
		c.meter.Feed(c.reply.bytes[:n])
		switch {
		case err == nil:
			to.write(c.reply.bytes[:n])
		case errors.Is(err, io.EOF):
			c.meter.End()
			c.settle(finished)
			to.write(c.reply.bytes[:n])
			return nil
		default:
			// Half of a JSON document has no room for an error. The cut
			// connection tells the caller.
			c.failure = c.broken(err)
			return err
		}
	}
}

func (c *call) relayEvents(to *callerWriter) {
	c.reply = pooledBuffer(0)
	// The last event waits for the upstream to close its reply, which keeps the
	// connection fit for reuse and the vendor's count of open calls true.
	var last []byte
	var err error
	for err == nil {
		var n int
		n, err = c.exchange.Read(c.reply.bytes[c.filled:])
		c.filled += n
		seen := c.filled
		if bytes.IndexByte(c.reply.bytes[c.filled-n:c.filled], '\n') >= 0 {
			last = c.passEvents(to, last)
		}
		if err == nil {
			err = c.fitReply(seen)
		}
	}

	if errors.Is(err, io.EOF) && c.filled > 0 {
		// Some servers leave out the blank line after the last event.
		last, _ = c.meter.Events(last, append(bytes.TrimRight(c.reply.bytes[:c.filled], "\r\n"), "\n\n"...))
	}
	if c.meter.Ended() || errors.Is(err, io.EOF) {
		c.exchange.Close()
		c.settle(finished)
		c.failure = c.meter.Failure()
	} else {
		c.failure = c.broken(err)
		last = c.errors.AppendEvent(last, c.failure)
	}
	to.write(last)
}

// passEvents meters the complete events that have been read, and writes them;
// or, from the stream's last event on, appends them to last.
func (c *call) passEvents(to *callerWriter, last []byte) []byte {
	scratch := pooledBuffer(min(c.filled, maxSmall))
	defer scratch.free()
	out, taken := c.meter.Events(scratch.bytes[:0], c.reply.bytes[:c.filled])
	if taken > 0 {
		c.filled = copy(c.reply.bytes, c.reply.bytes[taken:c.filled])
	}
	if c.meter.Ended() {
		return append(last, out...)
	}
	to.write(out)
	return last
}

// fitReply sizes the buffer by how much of it the latest read used. Most open
// streams are waiting, and must be small; a burst or a long event needs room.
func (c *call) fitReply(used int) error {
	size := len(c.reply.bytes)
	switch {
	case used == size && (size < maxSmall || c.filled == size):
		if size >= MaxBody {
			return errors.New("an event is too long")
		}
		size = nextSize(size)
	case used < minSmall/2 && size > minSmall:
		size = minSmall
	default:
		return nil
	}
	return c.resize(&c.reply, c.filled, size)
}

// callerWriter writes to a caller until that fails, and then drops the rest.
type callerWriter struct {
	*call
	w       io.Writer
	written int64
	err     error
}

func (to *callerWriter) write(p []byte) {
	if to.err != nil || len(p) == 0 {
		return
	}
	to.extendWriteDeadline()
	n, err := to.w.Write(p)
	to.written += int64(n)
	if to.err = err; err != nil && to.departed.IsZero() {
		to.departed = time.Now()
	}
}

func (c *call) extendWriteDeadline() {
	_ = c.conn.SetWriteDeadline(time.Now().Add(c.gateway.timeouts.Stall))
}
