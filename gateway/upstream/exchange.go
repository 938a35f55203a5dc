package upstream

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"

	"github.com/valyala/fasthttp"
)

// Exchange is one request and its reply: Start, AddHeader, Send, Receive, Read,
// and always Close. It can then be reused, but never copied.
type Exchange struct {
	// Header is the reply's, from Receive until the next Start.
	Header fasthttp.ResponseHeader

	client *Client
	conn   *conn
	head   []byte
	// pieces backs sending, which a write consumes.
	pieces, sending net.Buffers

	body     io.Reader
	framed   framed
	reusable bool
}

// Start begins a request for a path below the client's root.
func (x *Exchange) Start(c *Client, method string, path ...string) {
	x.client, x.reusable = c, false
	x.Header.Reset()
	x.head = append(append(append(x.head[:0], method...), ' '), c.prefix...)
	for _, part := range path {
		x.head = append(x.head, part...)
	}
	x.head = append(append(x.head, " HTTP/1.1\r\n"...), c.headers...)
}

// AddHeader adds a header, whose value must have no line break.
func (x *Exchange) AddHeader(name string, value []byte) {
	x.head = append(append(append(append(x.head, name...), ": "...), value...), "\r\n"...)
}

// AddAPIKey sends the client's key in the way that Anthropic's servers take it.
func (x *Exchange) AddAPIKey() {
	if x.client.key != "" {
		x.AddHeader("X-Api-Key", []byte(x.client.key))
	}
}

// Send writes the request, with a JSON body made of these pieces, and keeps no
// reference to them. Its errors are ErrNotSent.
func (x *Exchange) Send(body [][]byte) (err error) {
	if len(body) > 0 {
		var length int64
		for _, piece := range body {
			length += int64(len(piece))
		}
		x.head = append(x.head, "Content-Type: application/json\r\nContent-Length: "...)
		x.head = append(strconv.AppendInt(x.head, length, 10), "\r\n"...)
	}
	x.head = append(x.head, "\r\n"...)

	// A write that fails leaves the body incomplete, so it is safe to try again.
	if x.conn = x.client.reuse(); x.conn != nil && x.write(body) == nil {
		return nil
	}
	if x.conn, err = x.client.dial(); err != nil {
		return err
	}
	return x.write(body)
}

func (x *Exchange) write(body [][]byte) error {
	x.pieces = append(append(x.pieces[:0], x.head), body...)
	x.sending = x.pieces
	x.conn.socket.beforeWrite()
	_, err := x.sending.WriteTo(x.conn.writer)
	clear(x.pieces)
	if err != nil {
		x.Close()
		return fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	return nil
}

// Receive waits for the reply's header. The watcher, which may be nil, is asked
// until Close.
func (x *Exchange) Receive(w Watcher) (err error) {
	x.conn.socket.await(w)
	for interim := true; interim; interim = x.Header.StatusCode() < http.StatusOK {
		if err := x.Header.Read(x.conn.reader); err != nil {
			return cmp.Or(x.conn.socket.failed, err)
		}
	}
	x.framed = framed{x: x, left: x.Header.ContentLength()}
	x.body = &x.framed
	if x.framed.left == chunked {
		x.framed.chunks = httputil.NewChunkedReader(x.conn.reader)
	}
	// Some servers compress even when asked not to.
	if string(x.Header.ContentEncoding()) == "gzip" {
		x.body, err = gzip.NewReader(x.body)
	}
	return err
}

// Length returns the length of the reply's body, or -1 if it is not known.
func (x *Exchange) Length() int {
	if x.body != &x.framed {
		return -1
	}
	return max(x.Header.ContentLength(), -1)
}

// Read reads the reply's body. If its length is known, the last bytes come
// together with io.EOF, so that a relay can settle before it passes them on.
func (x *Exchange) Read(p []byte) (int, error) { return x.body.Read(p) }

// Close keeps the connection if the reply was read to its end, and else cuts
// it, which tells the server to stop. Closing again does nothing.
func (x *Exchange) Close() {
	switch {
	case x.conn == nil:
	case x.reusable && x.conn.reader.Buffered() == 0 && !x.Header.ConnectionClose():
		x.client.keep(x.conn)
	default:
		x.conn.socket.Close()
	}
	x.conn, x.body, x.framed = nil, nil, framed{}
}

// Get fetches a path, and returns up to limit bytes of the reply.
func (c *Client) Get(path string, limit int64, w Watcher) (status int, body []byte, err error) {
	var x Exchange
	defer x.Close()
	x.Start(c, http.MethodGet, path)
	if err := x.Send(nil); err != nil {
		return 0, nil, err
	}
	if err := x.Receive(w); err != nil {
		return 0, nil, err
	}
	body, err = io.ReadAll(io.LimitReader(&x, limit))
	return x.Header.StatusCode(), body, err
}

// chunked is fasthttp's content length for a chunked body. A lower one is a
// body that ends with its connection.
const chunked = -1

// framed reads a body up to its end, and no further.
type framed struct {
	x      *Exchange
	left   int
	chunks io.Reader
}

func (f *framed) Read(p []byte) (n int, err error) {
	r := f.x.conn.reader
	switch {
	case f.x.reusable:
		return 0, io.EOF
	case f.left == chunked:
		if n, err = f.chunks.Read(p); err == io.EOF {
			f.x.reusable = f.x.Header.ReadTrailer(r) == nil
		}
		return n, err
	case f.left < 0:
		return r.Read(p)
	case f.left > 0:
		n, err = r.Read(p[:min(len(p), f.left)])
		f.left -= n
	}
	if f.x.reusable = f.left == 0; f.x.reusable {
		return n, io.EOF
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}
