package ledger

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
)

var (
	// ErrUnknownKey means that no account served here has the key.
	ErrUnknownKey = errors.New("unknown key")

	// ErrNoPayer means that the key is real but no open account pays for it:
	// its tenant is gone, or has not agreed to be served here.
	ErrNoPayer = errors.New("no open account pays for this key")
)

// Gateway is whom one gateway serves. Its JSON form is part of the stored format.
type Gateway struct {
	// Name is the gateway's namespace.
	Name     string   `json:"name"`
	Accounts []string `json:"accounts,omitempty"`

	// Keys are the gateway's own, and charge Payer, which is one of Accounts.
	// Without a Payer they are refused.
	Keys  []KeyHash `json:"keys,omitempty"`
	Payer string    `json:"payer,omitempty"`
}

// Validate says why the record cannot be stored, if it cannot.
func (g Gateway) Validate() error {
	for _, id := range append([]string{g.Name}, g.Accounts...) {
		if err := CheckID(id); err != nil {
			return err
		}
	}
	if g.Payer != "" && !slices.Contains(g.Accounts, g.Payer) {
		return fmt.Errorf("the gateway's key charges %q, which is not among the accounts that it serves", g.Payer)
	}
	return nil
}

// Caller is who pays for a call, and where the call came from.
type Caller struct {
	Account   *Account
	Namespace string
}

// Directory is who may call one gateway, at one moment. Neither it nor the
// accounts that it returns ever change.
type Directory struct {
	listed   map[string]bool
	accounts map[string]*Account
	callers  map[KeyHash]Caller
	own      Caller

	// Whether the store lacks any account that is served here, and the payer.
	anyIsLost, ownIsLost bool
}

// NewDirectory indexes those of accounts that g serves.
func NewDirectory(g Gateway, accounts map[string]*Account) *Directory {
	d := &Directory{listed: map[string]bool{}, accounts: map[string]*Account{}, callers: map[KeyHash]Caller{}}
	for _, id := range g.Accounts {
		a := accounts[id]
		d.listed[id] = true
		if a == nil {
			d.anyIsLost = true
			d.ownIsLost = d.ownIsLost || id == g.Payer
			continue
		}
		if a.Closed {
			continue
		}
		d.accounts[id] = a
		for _, k := range a.Keys {
			d.callers[k.Hash] = Caller{Account: a, Namespace: k.Namespace}
		}
	}
	d.own = Caller{Account: d.accounts[g.Payer], Namespace: g.Name}
	for _, h := range g.Keys {
		d.callers[h] = d.own
	}
	return d
}

// Declared returns the Directory of a gateway that serves exactly accounts, or
// says why one of them cannot be stored.
func Declared(accounts []Account) (*Directory, error) {
	var g Gateway
	byID := make(map[string]*Account, len(accounts))
	for _, a := range accounts {
		if err := a.Validate(); err != nil {
			return nil, fmt.Errorf("account %q: %w", a.ID, err)
		}
		g.Accounts = append(g.Accounts, a.ID)
		byID[a.ID] = &a
	}
	return NewDirectory(g, byID), nil
}

// Identify returns who pays for calls made with key. It fails with
// ErrUnknownKey or ErrNoPayer, or with ErrUnavailable if the key may belong to
// an account that the store has lost.
func (d *Directory) Identify(key []byte) (Caller, error) {
	c, known := d.callers[HashKey(key)]
	switch {
	case c.Account != nil:
		return c, nil
	case known:
		return d.Own()
	case d.anyIsLost:
		return Caller{}, fmt.Errorf("%w: it lacks an account that is served here", ErrUnavailable)
	}
	return Caller{}, ErrUnknownKey
}

// Own returns who pays for the gateway's own key, and for calls charged like it.
func (d *Directory) Own() (Caller, error) {
	switch {
	case d.ownIsLost:
		return Caller{}, fmt.Errorf("%w: it lacks the account that pays for this key", ErrUnavailable)
	case d.own.Account == nil:
		return Caller{}, ErrNoPayer
	}
	return d.own, nil
}

// Lists reports whether the gateway is to serve an account, even a closed or lost one.
func (d *Directory) Lists(id string) bool { return d.listed[id] }

// Account returns an open account that is served here, or nil.
func (d *Directory) Account(id string) *Account { return d.accounts[id] }

// Accounts returns the open accounts that are served here, in no order.
func (d *Directory) Accounts() iter.Seq[*Account] { return maps.Values(d.accounts) }
