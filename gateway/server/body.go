package server

import (
	"errors"
	"io"
	"net"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/agentfold/agentfold/gateway/dialect"
)

const (
	// slowestUpload is the rate, in bytes a second, below which a body is given
	// up on, after one stall's worth of patience.
	slowestUpload = 256 << 10
	// lingerTime is how long a refused upload is read and dropped.
	lingerTime = 5 * time.Second
	// oversized keeps the Content-Length that hideOversizedBody takes away.
	oversized = "Agentfold-Oversized"
)

// hideOversizedBody runs once a request's header is read. fasthttp would wait
// for the start of the body before it calls a handler, which delays the 413.
func hideOversizedBody(h *fasthttp.RequestHeader) fasthttp.RequestConfig {
	if length := h.ContentLength(); length > MaxBody {
		h.Set(oversized, strconv.Itoa(length))
		h.SetContentLength(0)
		h.Del("Expect")
	}
	return fasthttp.RequestConfig{}
}

// declaredLength is a request's Content-Length, or -1 for a chunked body.
func declaredLength(h *fasthttp.RequestHeader) int {
	length := h.ContentLength()
	if length < -1 {
		return 0
	}
	if length == 0 {
		hidden, _ := strconv.Atoi(string(h.Peek(oversized)))
		return max(hidden, 0)
	}
	return length
}

// readBody reads the request's body, which is only done for a known caller.
func (c *call) readBody() ([]byte, *dialect.Error) {
	length, stream := declaredLength(&c.ctx.Request.Header), c.ctx.RequestBodyStream()
	if length > MaxBody {
		return nil, errTooLarge
	}
	if length == 0 || stream == nil {
		return nil, nil
	}
	for size, n := max(length, minSmall), 0; ; size = nextSize(n) {
		if c.resize(&c.body, n, size) != nil {
			return nil, errOverloaded
		}
		if size > minSmall {
			patience := c.gateway.timeouts.Stall + time.Duration(size)*time.Second/slowestUpload
			_ = c.ctx.SetReadDeadline(time.Now().Add(patience))
		}
		var err error
		for err == nil && n < len(c.body.bytes) {
			var read int
			read, err = stream.Read(c.body.bytes[n:])
			n += read
		}
		if err == nil && n >= MaxBody {
			// A chunked body may end exactly at the limit.
			if _, err = io.ReadFull(stream, make([]byte, 1)); err == nil {
				return nil, errTooLarge
			}
		}
		switch {
		case errors.Is(err, io.EOF) && n >= length:
			c.bodyDone = true
			return c.body.bytes[:n], nil
		case err != nil:
			c.bodyDone = true
			c.ctx.SetConnectionClose()
			return nil, errIncompleteBody
		}
	}
}

// closeIfUnread ends a connection on which the caller may still be sending a
// long body. Closing at once would reset it, and the reply could be lost; so the
// reply is sent, and what arrives is dropped for a while.
func (c *call) closeIfUnread() {
	header := &c.ctx.Request.Header
	if c.bodyDone || declaredLength(header) >= 0 && declaredLength(header) <= maxSmall {
		return
	}
	// fasthttp hijacks no connection that it knows to be closing.
	header.ResetConnectionClose()
	var reply fasthttp.Response
	c.ctx.Response.CopyTo(&reply)
	reply.SetConnectionClose()
	c.ctx.HijackSetNoResponse(true)
	conn := c.conn
	c.ctx.Hijack(func(net.Conn) {
		_ = conn.SetDeadline(time.Now().Add(lingerTime))
		_, _ = reply.WriteTo(conn)
		if tcp, ok := conn.(*net.TCPConn); ok {
			_ = tcp.CloseWrite()
		}
		_, _ = io.Copy(io.Discard, conn)
	})
}
