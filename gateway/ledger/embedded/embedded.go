// Package embedded is the ledger of a gateway that runs alone: a folder that
// one process has open at a time.
//
// Calls are admitted from memory. Each hold and settlement is appended to a
// journal before it takes effect, which costs one write and survives a crash;
// the journal is synced every second. From time to time a checkpoint folds the
// journal into a bbolt database, which also keeps the history.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"

	"github.com/agentfold/agentfold/gateway/ledger"
)

const (
	syncInterval = time.Second

	// checkpointBytes bounds the journal, and so the time to recover from a crash.
	checkpointBytes = 16 << 20
)

var errClosed = errors.New("it is closed")

// Options are a Ledger's optional settings.
type Options struct {
	// Log gets trouble with the disk. Nil is slog's default.
	Log *slog.Logger

	// Now is the clock. Nil is time.Now.
	Now func() time.Time
}

// Ledger is a ledger.Store in a folder.
type Ledger struct {
	dir       string
	db        *bbolt.DB
	log       *slog.Logger
	now       func() time.Time
	directory atomic.Pointer[ledger.Directory]
	stop      func()
	syncer    sync.WaitGroup

	// disk is held while changes move from memory to the database, and by readers
	// who must see each change once. It is taken before mu.
	disk   sync.Mutex
	pruned ledger.Day

	mu       sync.Mutex
	accounts map[string]*account
	holds    map[uint64]hold
	lastID   uint64
	journal  *journal

	// broken is why what is in memory may not be on disk. Nothing is admitted
	// until a checkpoint has cleared it.
	broken error
}

var _ ledger.Store = (*Ledger)(nil)

// Open opens the ledger in dir, creating it if need be. Holds that a crashed
// process left are charged, as estimates.
func Open(dir string, o Options) (*Ledger, error) {
	l := &Ledger{
		dir: dir, log: cmp.Or(o.Log, slog.Default()), now: o.Now,
		accounts: map[string]*account{}, holds: map[uint64]hold{},
	}
	if l.now == nil {
		l.now = time.Now
	}
	l.directory.Store(ledger.NewDirectory(ledger.Gateway{}, nil))

	var err error
	if l.db, err = openDatabase(dir); err != nil {
		return nil, err
	}
	if err := l.recover(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot read the ledger in %s: %w", dir, err), l.db.Close())
	}

	ctx, stop := context.WithCancel(context.Background())
	l.stop = stop
	l.syncer.Go(func() { l.keepSynced(ctx) })
	return l, nil
}

// recover brings memory to where the last process stopped.
func (l *Ledger) recover() error {
	first, err := l.load()
	if err != nil {
		return err
	}
	last, err := replay(l.dir, first, l.apply)
	if err != nil {
		return err
	}
	l.journal = &journal{generation: last}
	if n := len(l.holds); n > 0 {
		l.log.Warn("charging the calls that were in flight when the gateway last stopped, as estimates", "calls", n)
	}
	for id, h := range l.holds {
		l.settle(settlement{ID: id, Day: h.Day, Charge: ledger.Charge{Cost: h.Amount, Estimated: true}})
	}
	return l.checkpoint()
}

func (l *Ledger) keepSynced(ctx context.Context) {
	ticker := time.NewTicker(syncInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if err := l.sync(); err != nil {
				l.log.Error("cannot write the ledger; refusing calls", "dir", l.dir, "error", err)
			}
		}
	}
}

// sync makes everything so far survive a power cut.
func (l *Ledger) sync() error {
	l.disk.Lock()
	defer l.disk.Unlock()

	l.mu.Lock()
	j, size, broken := l.journal, l.journal.size, l.broken
	l.mu.Unlock()
	if broken != nil || size > checkpointBytes {
		return l.checkpoint()
	}
	return l.fail(j.sync(size))
}

// fail stops admission if err is an error, and returns it.
func (l *Ledger) fail(err error) error {
	if err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.broken = err
	}
	return err
}

// Directory implements ledger.Ledger.
func (l *Ledger) Directory() (*ledger.Directory, error) { return l.directory.Load(), nil }

// Declare implements ledger.Store.
func (l *Ledger) Declare(_ context.Context, accounts []ledger.Account) error {
	directory, err := ledger.Declared(accounts)
	if err != nil {
		return err
	}
	l.disk.Lock()
	defer l.disk.Unlock()

	l.mu.Lock()
	for _, settings := range accounts {
		a := l.account(settings.ID)
		a.Settings, a.changed = settings, true
	}
	l.mu.Unlock()
	l.directory.Store(directory)

	// After a failure Ping says why, and the next sync tries again.
	_ = l.checkpoint()
	return nil
}

// Ping implements ledger.Ledger.
func (l *Ledger) Ping(context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return unavailable(l.broken)
}

// Close implements ledger.Ledger.
func (l *Ledger) Close() error {
	l.stop()
	l.syncer.Wait()
	l.disk.Lock()
	defer l.disk.Unlock()

	err := l.checkpoint()
	if errors.Is(err, errClosed) {
		return nil
	}
	_ = l.fail(errClosed)
	return errors.Join(err, l.journal.close(), l.db.Close())
}

func unavailable(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ledger.ErrUnavailable, cause)
}
