package login

import (
	"context"
	"crypto"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

const (
	// fetchPause is the least time between two fetches, whatever tokens arrive.
	fetchPause = 5 * time.Second
	// keysFresh is how long keys are used without asking again.
	keysFresh = 5 * time.Minute
	// keysUsable is how long they outlast an issuer that does not answer.
	keysUsable = time.Hour
)

// keyring is one issuer's keys.
type keyring struct {
	fetcher
	log *slog.Logger
	now func() time.Time

	mu             sync.Mutex
	held           []crypto.PublicKey
	fetched, tried time.Time
	failure        error
	// fetching is closed when the fetch under way ends, and nil without one.
	fetching chan struct{}
}

// get returns the keys. It waits for the issuer only if it has none to use, or
// is asked for the latest.
func (k *keyring) get(ctx context.Context, latest bool) ([]crypto.PublicKey, error) {
	k.mu.Lock()
	age := k.now().Sub(k.fetched)
	if (latest || age > keysFresh) && k.fetching == nil && k.now().Sub(k.tried) >= fetchPause {
		k.fetching = make(chan struct{})
		go k.fetch()
	}
	fetching := k.fetching
	k.mu.Unlock()

	if fetching != nil && (latest || age > keysUsable) {
		select {
		case <-fetching:
		case <-ctx.Done():
			return nil, fmt.Errorf("%w: %w", ErrIssuer, ctx.Err())
		}
	}

	k.mu.Lock()
	defer k.mu.Unlock()
	if k.now().Sub(k.fetched) > keysUsable {
		return nil, fmt.Errorf("%w: %w", ErrIssuer, k.failure)
	}
	return k.held, nil
}

func (k *keyring) fetch() {
	keys, err := k.keys()
	if err != nil {
		// The error can quote a whole reply.
		k.log.Warn("cannot read an issuer's keys", "issuer", k.issuer.URL, "error", fmt.Sprintf("%.400s", err))
	}

	k.mu.Lock()
	defer k.mu.Unlock()
	k.tried, k.failure = k.now(), err
	if err == nil {
		k.held, k.fetched = keys, k.tried
	}
	close(k.fetching)
	k.fetching = nil
}
