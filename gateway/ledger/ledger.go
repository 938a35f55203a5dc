// Package ledger says what a store of budgets must do: admit a call only if its
// greatest possible cost fits, and record what it did cost. Package embedded
// does so in a folder, for one gateway; package valkey on a server, for many.
// Package ledgertest holds both to this contract.
package ledger

import (
	"context"
	"errors"
)

var (
	// ErrUnavailable means that the store cannot be reached, or has lost what
	// was asked for. Nothing may be forwarded.
	ErrUnavailable = errors.New("the ledger is unavailable")

	// ErrNoAccount means that the store has no such account. From Hold it comes
	// together with ErrUnavailable: a caller was identified, so it was lost.
	ErrNoAccount = errors.New("the ledger has no such account")
)

// Ledger is what a gateway needs of a store. It is safe for concurrent use.
type Ledger interface {
	// Directory returns who may call. It does no I/O, and is at most a second
	// behind a store that can be reached. It fails with ErrUnavailable until
	// the store has been read once.
	Directory() (*Directory, error)

	// Hold takes a rate token, a concurrency slot and the call's greatest cost
	// in one atomic step, or takes nothing and returns a *Refusal. Any other
	// error is ErrUnavailable, or ctx's. It gives up by itself on a stalled store.
	//
	// The ledger keeps a hold alive for as long as this process runs, so every
	// hold must be settled. If the process dies it is charged, as an estimate.
	Hold(ctx context.Context, r Request) (Hold, error)

	// Settle swaps a hold for what the call cost, and frees its slot. Settling
	// again does nothing. Call it before sending a reply's last byte: where the
	// caller's next call could be refused for want of this slot, it waits for
	// the store. It cannot fail; what the store did not take is offered again.
	Settle(h Hold, c Charge)

	// Usage reports an account's balance, and its spend over a range of days.
	// It includes every call that this process has settled.
	Usage(ctx context.Context, account string, days Range) (Usage, error)

	// Ping reports whether calls could be admitted now.
	Ping(ctx context.Context) error

	// Close stores the outstanding settlements and lets go of the store.
	Close() error
}

// Store is a Ledger with the operator's side too. On Valkey that side needs
// more rights than a gateway in a cluster is given.
type Store interface {
	Ledger

	// Declare makes accounts the ones that this process serves, as its config
	// file lists them, and stores their settings. It keeps their spend, and puts
	// them back if the store loses them. An account that an earlier call
	// declared and this one does not is no longer in the Directory. If the store
	// is away, Declare succeeds, and Hold and Ping fail until they are stored.
	Declare(ctx context.Context, accounts []Account) error

	// Accounts lists every account ever stored, closed ones too, by ID.
	Accounts(ctx context.Context) ([]Account, error)

	// Credit takes an amount off an account's spend, and keeps a record of it.
	// More than was spent in the period that it is for is ErrBadCredit.
	Credit(ctx context.Context, account string, c Credit) error
}
