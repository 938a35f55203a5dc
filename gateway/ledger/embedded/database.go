package embedded

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/agentfold/agentfold/gateway/ledger"
)

// format is the version of the folder's layout. Every value in the database is JSON.
const format = 1

var (
	// metaBucket has one key, metaKey, for a meta.
	metaBucket = []byte("meta")
	metaKey    = []byte("meta")

	// accountsBucket maps an ID to an account.
	accountsBucket = []byte("accounts")

	// rowsBucket maps an ID, a zero byte, a day and a line to a ledger.Row.
	rowsBucket = []byte("rows")

	// creditsBucket maps an ID, a zero byte and a credit's ID to a ledger.Credit.
	creditsBucket = []byte("credits")
)

// meta says where a checkpoint ends.
type meta struct {
	Format int `json:"format"`

	// Journal is the first generation that the checkpoint does not include.
	Journal uint64 `json:"journal"`

	// Holds were open at that moment.
	Holds []hold `json:"holds,omitempty"`
}

func openDatabase(dir string) (*bbolt.DB, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the ledger's folder: %w; set ledger.path to a folder that the gateway may write", err)
	}
	path := filepath.Join(dir, "ledger.db")

	// Starting afresh beside a journal would quietly reset every budget.
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		if journals, _ := filepath.Glob(filepath.Join(dir, "journal-*")); len(journals) > 0 {
			return nil, fmt.Errorf("%s is missing or empty, though the ledger has been used: restore it, or empty the folder to start from no spend", path)
		}
	}

	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("%w: %s; stop that process, choose another ledger.path, or share a Valkey through ledger.url", ErrInUse, dir)
	case err != nil:
		return nil, fmt.Errorf("cannot open the ledger %s: %w", path, err)
	}
	return db, nil
}

// ErrInUse is Open's error for a folder that another process has open.
var ErrInUse = errors.New("the ledger is already open in another process")

// load reads the last checkpoint, and returns the first journal after it.
func (l *Ledger) load() (generation uint64, err error) {
	err = l.db.Update(func(tx *bbolt.Tx) error {
		for _, name := range [][]byte{metaBucket, accountsBucket, rowsBucket, creditsBucket} {
			if _, err := tx.CreateBucketIfNotExists(name); err != nil {
				return err
			}
		}
		m := meta{Format: format}
		err := get(tx.Bucket(metaBucket), metaKey, &m)
		if m.Format != format {
			return fmt.Errorf("it has format %d, and this release reads format %d: upgrade the gateway", m.Format, format)
		}
		if err != nil {
			return err
		}
		generation = m.Journal
		for _, h := range m.Holds {
			l.hold(h)
		}
		return tx.Bucket(accountsBucket).ForEach(func(id, value []byte) error {
			return json.Unmarshal(value, l.account(string(id)))
		})
	})
	return generation, err
}

// checkpoint stores what has changed in memory, and starts a new journal. The
// caller holds disk. Calls go on meanwhile.
func (l *Ledger) checkpoint() error {
	l.mu.Lock()
	old, broken := l.journal, l.broken
	l.mu.Unlock()
	if errors.Is(broken, errClosed) {
		return errClosed
	}
	next, err := createJournal(l.dir, old.generation+1)
	if err != nil {
		return l.fail(err)
	}

	m, changes := l.takeChanges(next)
	_ = old.close() // The checkpoint replaces it.
	err = l.db.Update(func(tx *bbolt.Tx) error { return l.store(tx, m, changes) })
	if err != nil {
		l.putBack(changes)
		return l.fail(err)
	}

	l.mu.Lock()
	if errors.Is(l.broken, broken) {
		l.broken = nil
	}
	l.mu.Unlock()
	for generation := old.generation; os.Remove(journalPath(l.dir, generation)) == nil; {
		generation--
	}
	return nil
}

// takeChanges switches to the next journal, and returns the state at the switch.
func (l *Ledger) takeChanges(next *journal) (meta, []account) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.journal = next
	m := meta{Format: format, Journal: next.generation}
	for _, h := range l.holds {
		m.Holds = append(m.Holds, h)
	}
	var changes []account
	for _, a := range l.accounts {
		if a.changed {
			changes = append(changes, *a)
			a.changed, a.rows, a.credits = false, nil, nil
		}
	}
	return m, changes
}

// putBack leaves changes that could not be stored to the next checkpoint.
func (l *Ledger) putBack(changes []account) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range changes {
		a := l.accounts[c.Settings.ID]
		a.changed, a.credits = true, append(c.credits, a.credits...)
		for k, t := range c.rows {
			a.addRow(k, t)
		}
	}
}

func (l *Ledger) store(tx *bbolt.Tx, m meta, changes []account) error {
	errs := []error{put(tx.Bucket(metaBucket), metaKey, m)}
	rows := tx.Bucket(rowsBucket)
	for _, a := range changes {
		id := a.Settings.ID
		errs = append(errs, put(tx.Bucket(accountsBucket), []byte(id), a))
		for _, c := range a.credits {
			errs = append(errs, put(tx.Bucket(creditsBucket), creditKey(id, c.ID), c))
		}
		for k, t := range a.rows {
			key := fmt.Appendf(dayKey(id, k.day), "%q%q", k.line.Namespace, k.line.Model)
			row := ledger.Row{Day: k.day, Line: k.line}
			errs = append(errs, get(rows, key, &row))
			row.Add(t)
			errs = append(errs, put(rows, key, row))
		}
	}
	if today := ledger.DayOf(l.now()); today != l.pruned {
		l.pruned = today
		errs = append(errs, prune(tx, today-ledger.Retention))
	}
	return errors.Join(errs...)
}

// prune deletes the rows from before a day.
func prune(tx *bbolt.Tx, before ledger.Day) error {
	rows := tx.Bucket(rowsBucket).Cursor()
	return tx.Bucket(accountsBucket).ForEach(func(id, _ []byte) error {
		start, end := prefix(string(id)), dayKey(string(id), max(before, 0))
		for key, _ := rows.Seek(start); key != nil && bytes.Compare(key, end) < 0; key, _ = rows.Seek(start) {
			if err := rows.Delete(); err != nil {
				return err
			}
		}
		return nil
	})
}

func prefix(id string) []byte { return append([]byte(id), 0) }

func creditKey(id, credit string) []byte { return append(prefix(id), credit...) }

func dayKey(id string, d ledger.Day) []byte {
	return binary.BigEndian.AppendUint32(prefix(id), uint32(d))
}

// get leaves v alone if there is no such key.
func get(b *bbolt.Bucket, key []byte, v any) error {
	if value := b.Get(key); value != nil {
		return json.Unmarshal(value, v)
	}
	return nil
}

func put(b *bbolt.Bucket, key []byte, v any) error {
	value, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return b.Put(key, value)
}

// scan decodes the values whose keys are from start up to, but without, end.
func scan[T any](b *bbolt.Bucket, start, end []byte, each func(T)) error {
	c := b.Cursor()
	for key, value := c.Seek(start); key != nil && bytes.Compare(key, end) < 0; key, value = c.Next() {
		var v T
		if err := json.Unmarshal(value, &v); err != nil {
			return err
		}
		each(v)
	}
	return nil
}
