// Package upstream is an HTTP/1.1 client for the one server behind the gateway.
//
// It exists because metering needs what general clients hide. It never repeats
// a request that the server may have seen, since one hold pays for one call; it
// says whether a failed request was sent; it writes a body from pieces without
// joining them; and while the server is silent it asks its user, without a
// goroutine or timer for each call, whether to go on waiting.
package upstream

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/agentfold/agentfold/gateway/socket"
)

const (
	dialTimeout = 10 * time.Second
	// maxIdle is under the five seconds after which uvicorn and Node close a
	// connection, so that a request never races their close.
	maxIdle = 4 * time.Second
	// A connection that was in use this recently is not checked before reuse.
	trustedIdle = 2 * time.Millisecond
	// readBuffer is kept by every open call, and limits a reply's header.
	readBuffer = 8 << 10
)

var (
	// ErrNotSent means that the server cannot have acted on the request.
	ErrNotSent = errors.New("the request was not sent")
	// ErrSilent means that the server sent nothing for the whole timeout.
	ErrSilent = errors.New("the upstream timed out")
)

// Client keeps connections to one server. It is safe for concurrent use.
type Client struct {
	address string
	tls     *tls.Config // nil for plain HTTP
	prefix  string      // of every path
	headers string      // of every request
	key     string
	timeout time.Duration

	mu      sync.Mutex
	idle    []*conn // the latest last
	reaping bool
}

// New returns a client for the server at root. Timeout is how long the server
// may stay silent. An unused Client lets go of its connections by itself.
func New(root *url.URL, key string, timeout time.Duration) *Client {
	c := &Client{prefix: root.EscapedPath(), key: key, timeout: timeout}
	port := "80"
	if root.Scheme == "https" {
		port, c.tls = "443", &tls.Config{ServerName: root.Hostname(), ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	}
	c.address = net.JoinHostPort(root.Hostname(), cmp.Or(root.Port(), port))
	c.headers = "Host: " + root.Host + "\r\nUser-Agent: agentfold-gateway\r\nAccept-Encoding: identity\r\n"
	if key != "" {
		c.headers += "Authorization: Bearer " + key + "\r\n"
	}
	return c
}

// reuse returns an idle connection that is still open, or nil.
func (c *Client) reuse() *conn {
	for {
		c.mu.Lock()
		if len(c.idle) == 0 {
			c.mu.Unlock()
			return nil
		}
		last := len(c.idle) - 1
		cn := c.idle[last]
		c.idle[last], c.idle = nil, c.idle[:last]
		c.mu.Unlock()

		idle := time.Since(cn.idleSince)
		if idle < trustedIdle || idle < maxIdle && socket.Peek(cn.socket.Conn) == socket.Quiet {
			return cn
		}
		cn.socket.Close()
	}
}

func (c *Client) dial() (*conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), min(dialTimeout, c.timeout))
	defer cancel()
	tcp, err := new(net.Dialer).DialContext(ctx, "tcp", c.address)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	cn := &conn{socket: patient{Conn: tcp, timeout: c.timeout}, writer: tcp}
	if c.tls == nil {
		cn.reader = bufio.NewReaderSize(&cn.socket, readBuffer)
		return cn, nil
	}
	secure := tls.Client(&cn.socket, c.tls)
	if err := secure.HandshakeContext(ctx); err != nil {
		tcp.Close()
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	cn.reader, cn.writer = bufio.NewReaderSize(secure, readBuffer), secure
	return cn, nil
}

func (c *Client) keep(cn *conn) {
	cn.socket.watcher, cn.idleSince = nil, time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, cn)
	if !c.reaping {
		c.reaping = true
		time.AfterFunc(maxIdle, c.reap)
	}
}

// reap closes the connections that have been idle too long, for as long as
// there are any to look at.
func (c *Client) reap() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = slices.DeleteFunc(c.idle, func(cn *conn) bool {
		old := time.Since(cn.idleSince) >= maxIdle
		if old {
			cn.socket.Close()
		}
		return old
	})
	if c.reaping = len(c.idle) > 0; c.reaping {
		time.AfterFunc(maxIdle, c.reap)
	}
}
