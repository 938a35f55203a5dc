package upstream

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentfold/agentfold/gateway/socket"
)

func clientOf(t *testing.T, s *httptest.Server) *Client {
	t.Cleanup(s.Close)
	root, err := url.Parse(s.URL + "/prefix")
	if err != nil {
		t.Fatal(err)
	}
	return New(root, "", time.Minute)
}

func echoPath(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) }

func TestTLSOutlivesTicksAndChecksCertificates(t *testing.T) {
	asked := make(chan struct{}, 1)
	s := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-asked
		w.WriteHeader(http.StatusEarlyHints)
		echoPath(w, r)
	}))
	c := clientOf(t, s)
	if _, _, err := c.Get("/a", 100, nil); !errors.Is(err, ErrNotSent) {
		t.Errorf("with an unknown certificate the error is %v", err)
	}
	c.tls.RootCAs = x509.NewCertPool()
	c.tls.RootCAs.AddCert(s.Certificate())
	status, body, err := c.Get("/a", 100, WatcherFunc(func() error {
		select {
		case asked <- struct{}{}:
		default:
		}
		return nil
	}))
	if err != nil || status != http.StatusOK || string(body) != "/prefix/a" {
		t.Errorf("got %d %s, %v", status, body, err)
	}
}

func TestAConnectionThatTheServerClosedIsNotUsed(t *testing.T) {
	var opened atomic.Int64
	s := httptest.NewUnstartedServer(http.HandlerFunc(echoPath))
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	s.Start()
	c := clientOf(t, s)
	get := func() {
		if _, _, err := c.Get("/a", 100, nil); err != nil {
			t.Fatal(err)
		}
	}
	const calls = 20
	for range calls {
		get()
	}
	if opened.Load() == calls {
		t.Error("no connection was used twice")
	}

	c.mu.Lock()
	idle := c.idle[0].socket.Conn
	c.mu.Unlock()
	s.CloseClientConnections()
	for socket.Peek(idle) != socket.Closed {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(trustedIdle)
	get()
}
