package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/agentfold/agentfold/gateway/dialect"
	"github.com/agentfold/agentfold/gateway/socket"
	"github.com/agentfold/agentfold/gateway/upstream"
)

// Headers that the gateway adds to a reply.
const (
	// HeaderCost is what the call was charged. A stream or a long reply lacks it,
	// as its header leaves before the cost is known.
	HeaderCost = "Agentfold-Cost-Usd"
	// HeaderOutputLimit is the output limit that the gateway set, where that is
	// not the model's own.
	HeaderOutputLimit = "Agentfold-Output-Limit"
)

// The reasons for which Watch ends a call.
var (
	errDeparted  = errors.New("the caller left")
	errCut       = errors.New("the gateway is shutting down")
	errLingering = errors.New("the upstream kept the stream open after its last event")
)

// answer passes the upstream's reply on. Its headers stay behind, since they
// tell of addresses, keys and other tenants' traffic.
func (c *call) answer() *dialect.Error {
	from, to := &c.exchange.Header, &c.ctx.Response
	status := from.StatusCode()
	c.events = status < http.StatusMultipleChoices && bytes.HasPrefix(from.ContentType(), []byte("text/event-stream"))

	var err error
	if !c.events {
		err = c.readAhead()
	}
	if status >= http.StatusMultipleChoices {
		return c.upstreamRefused(status)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return c.broken(err)
	}

	to.SetStatusCode(status)
	to.Header.SetContentTypeBytes(from.ContentType())
	c.setRequestID()
	switch {
	case c.events:
		to.Header.Set("Cache-Control", "no-cache")
		// Else an nginx ingress would hold events back.
		to.Header.Set("X-Accel-Buffering", "no")
		c.relaying, to.ImmediateHeaderFlush = true, true
	case err == nil:
		c.meter.Feed(c.reply.bytes[:c.filled])
		c.relaying = true
	default:
		c.meter.Feed(c.reply.bytes[:c.filled])
		c.meter.End()
		c.settle(finished)
		to.Header.Set(HeaderCost, c.cost)
		to.SetBody(c.reply.bytes[:c.filled])
	}
	return nil
}

// readAhead reads as much of a reply as a small buffer takes, which is usually
// all of it. It returns io.EOF if so.
func (c *call) readAhead() (err error) {
	size := maxSmall
	if length := c.exchange.Length(); length >= 0 {
		size = min(length, maxSmall)
	}
	c.reply = pooledBuffer(size)
	for err == nil && c.filled < len(c.reply.bytes) {
		var n int
		n, err = c.exchange.Read(c.reply.bytes[c.filled:])
		c.filled += n
	}
	return err
}

func (c *call) upstreamRefused(status int) *dialect.Error {
	// A timeout is no refusal: the vendor may have worked, and billed, until then.
	if status == http.StatusRequestTimeout || status == http.StatusGatewayTimeout {
		c.settle(cutShort)
	} else {
		c.settle(notServed)
	}
	for _, name := range [...]string{"Retry-After", "Retry-After-Ms", "X-Should-Retry"} {
		if value := c.exchange.Header.Peek(name); len(value) > 0 {
			c.ctx.Response.Header.SetBytesV(name, value)
		}
	}
	body := c.reply.bytes[:c.filled]
	if key := c.config.UpstreamKey; key != "" {
		body = bytes.ReplaceAll(body, []byte(key), []byte("sk-hidden"))
	}
	return dialect.UpstreamError(status, body)
}

// broken settles a call whose reply did not arrive in full, and says why.
func (c *call) broken(err error) *dialect.Error {
	failure := errBroken
	switch {
	case errors.Is(err, upstream.ErrSilent):
		failure = errTimeout
	case errors.Is(err, errCut):
		failure = errShutdown
	case errors.Is(err, errDeparted):
		failure = errCallerLeft
	}
	// Cutting the connection comes first, so that the vendor's call ends before
	// another can take its slot.
	c.exchange.Close()
	if failure != errBroken && !c.request.Stream {
		c.settle(abandoned)
	} else {
		c.settle(cutShort)
	}
	return failure
}

// Watch implements upstream.Watcher. A reply is read on for a while after its
// caller has left, since only its end says what it cost.
func (c *call) Watch() error {
	if c.departed.IsZero() && socket.Peek(c.conn) == socket.Closed {
		c.departed = time.Now()
	}
	grace := c.gateway.timeouts.Grace
	if !c.request.Stream {
		grace *= 3
	}
	switch {
	case c.meter.Ended():
		return errLingering
	case c.gateway.cut.Load():
		return errCut
	case !c.departed.IsZero() && time.Since(c.departed) >= grace:
		return errDeparted
	}
	return nil
}
