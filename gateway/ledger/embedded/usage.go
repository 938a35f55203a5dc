package embedded

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/agentfold/agentfold/gateway/ledger"
)

// Usage implements ledger.Ledger.
func (l *Ledger) Usage(_ context.Context, id string, days ledger.Range) (ledger.Usage, error) {
	l.disk.Lock()
	defer l.disk.Unlock()

	a, ok := l.snapshot(id)
	if !ok {
		return ledger.Usage{}, fmt.Errorf("%w: %q", ledger.ErrNoAccount, id)
	}
	now := l.now()
	a.Balance.advance(ledger.DayOf(now))
	u, days := ledger.NewUsage(a.Settings, now, a.Balance.Day, days)
	u.SetSpent(*a.Balance.of(a.Settings.Period), a.short)
	u.Held, u.InFlight = a.held, a.inFlight
	if days.From >= days.To {
		return u, nil
	}

	err := l.db.View(func(tx *bbolt.Tx) error {
		return errors.Join(
			scan(tx.Bucket(rowsBucket), dayKey(id, days.From), dayKey(id, days.To), func(r ledger.Row) {
				a.addRow(rowKey{r.Day, r.Line}, r.Tally)
			}),
			scan(tx.Bucket(creditsBucket), prefix(id), append([]byte(id), 1), func(c ledger.Credit) {
				a.credits = append(a.credits, c)
			}))
	})
	if err != nil {
		return ledger.Usage{}, unavailable(err)
	}
	for k, t := range a.rows {
		if days.Has(k.day) {
			u.Rows = append(u.Rows, ledger.Row{Day: k.day, Line: k.line, Tally: t})
		}
	}
	for _, c := range a.credits {
		if days.Has(c.Day) {
			u.Credits = append(u.Credits, c)
		}
	}
	u.Sort()
	return u, nil
}

// snapshot returns a copy of an account that shares nothing that changes.
func (l *Ledger) snapshot(id string) (account, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.accounts[id]
	if a == nil {
		return account{}, false
	}
	c := *a
	c.rows, c.credits = maps.Clone(a.rows), slices.Clone(a.credits)
	return c, true
}

// Accounts implements ledger.Store.
func (l *Ledger) Accounts(context.Context) ([]ledger.Account, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	accounts := make([]ledger.Account, 0, len(l.accounts))
	for _, id := range slices.Sorted(maps.Keys(l.accounts)) {
		accounts = append(accounts, l.accounts[id].Settings)
	}
	return accounts, nil
}

// Credit implements ledger.Store.
func (l *Ledger) Credit(ctx context.Context, id string, c ledger.Credit) error {
	if err := c.Prepare(ctx, l, id); err != nil {
		return err
	}
	l.disk.Lock()
	defer l.disk.Unlock()

	var posted bool
	if err := l.db.View(func(tx *bbolt.Tx) error {
		posted = tx.Bucket(creditsBucket).Get(creditKey(id, c.ID)) != nil
		return nil
	}); err != nil || posted {
		return unavailable(err)
	}

	l.mu.Lock()
	a := l.accounts[id]
	if !slices.ContainsFunc(a.credits, func(old ledger.Credit) bool { return old.ID == c.ID }) {
		a.Balance.add(c.Day, -c.Amount)
		a.credits, a.changed = append(a.credits, c), true
	}
	l.mu.Unlock()
	return unavailable(l.checkpoint())
}
