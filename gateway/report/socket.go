package report

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// An embedded ledger is open in one process at a time, so a running gateway
// offers its Books on a socket. That lies in a folder of the ledger's own which
// only its owner can enter: whoever can reach it could rewrite the ledger anyway.

const maxRequest = 1 << 20

func socketIn(ledgerDir string) string { return filepath.Join(ledgerDir, "run", "socket") }

// Offer serves books until stop is called. The caller must have the embedded
// ledger in dir open, which makes any socket there a dead gateway's.
func Offer(dir string, books Books) (stop func(), err error) {
	path := socketIn(dir)
	if err := os.RemoveAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("POST /export", answer(books.Export))
	mux.Handle("POST /credit", answer(books.Credit))
	server := &http.Server{Handler: mux, ReadTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	return func() {
		listener.Close()
		server.Close()
	}, nil
}

func answer[In, Out any](do func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest)).Decode(&in)
		if err == nil {
			out, err = do(r.Context(), in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		_ = json.NewEncoder(w).Encode(out)
	}
}

// Dial returns the Books that a gateway offers for the ledger in dir. It fails
// if none does.
func Dial(ctx context.Context, dir string) (Books, error) {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socketIn(dir))
	}
	probe, err := dial(ctx, "", "")
	if err != nil {
		return nil, err
	}
	return remote{&http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}}, probe.Close()
}

type remote struct{ client *http.Client }

func (r remote) Export(ctx context.Context, q Query) (out Report, err error) {
	err = r.ask(ctx, "export", q, &out)
	return out, err
}

func (r remote) Credit(ctx context.Context, p Posting) (out Receipt, err error) {
	if err = r.ask(ctx, "credit", p, &out); errors.Is(err, errNoAnswer) {
		err = uncertain(p, err)
	}
	return out, err
}

var errNoAnswer = errors.New("the gateway that has the ledger open did not answer")

func (r remote) ask(ctx context.Context, what string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://gateway/"+what, bytes.NewReader(body))
	if err != nil {
		return err
	}
	reply, err := r.client.Do(request)
	if err == nil {
		defer reply.Body.Close()
		body, err = io.ReadAll(reply.Body)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", errNoAnswer, err)
	case reply.StatusCode != http.StatusOK:
		return errors.New(string(bytes.TrimSpace(body)))
	}
	return json.Unmarshal(body, out)
}
