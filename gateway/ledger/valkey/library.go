package valkey

import (
	"context"
	_ "embed" // For the library's source.
	"errors"
	"fmt"

	"github.com/valkey-io/valkey-go"
)

// format is the version of what is stored. The library and its functions are
// named for it, so that two releases with different formats cannot be mixed up.
const (
	format      = "1"
	libraryName = "agentfold_" + format
)

// A function is one of the library's, and the strings and numbers that each of
// its replies begins with.
type function struct {
	name             string
	strings, numbers int
}

var (
	syncFunction   = function{libraryName + "_sync", 1, 4}
	lookFunction   = function{libraryName + "_look", 2, 5}
	putFunction    = function{libraryName + "_put", 1, 2}
	creditFunction = function{libraryName + "_credit", 1, 0}
)

var (
	//go:embed account.lua
	accountSource string
	//go:embed functions.lua
	functionsSource string
)

// reply is a function's answer. Its first string is the account's mark.
type reply struct {
	strings [2]string
	numbers []int64
}

// call runs a function on an account. Where the server lacks the library, only
// an operator's login can supply it.
func (l *Ledger) call(ctx context.Context, f function, key string, args ...string) (r reply, err error) {
	err = l.with(ctx, func(ctx context.Context, c valkey.Client) error {
		values, err := l.fcall(ctx, c, f, key, args)
		if err != nil && l.gateway == "" && serverSaid(err, "Function not found") {
			if err := l.loadLibrary(ctx, c); err != nil {
				return err
			}
			values, err = l.fcall(ctx, c, f, key, args)
		}
		if err != nil {
			return err
		}
		r, err = f.parse(values)
		return err
	})
	return r, err
}

// fcall sends a turn that is the only one under way on a connection of its own,
// which spares it the two goroutines of the shared pipeline. If that connection
// has died, the turn is sent again: the server refuses one that it has had.
func (l *Ledger) fcall(ctx context.Context, c valkey.Client, f function, key string, args []string) ([]valkey.ValkeyMessage, error) {
	defer l.calling.Add(-1)
	if l.calling.Add(1) == 1 && f == syncFunction {
		result := c.Do(ctx, c.B().Arbitrary("FCALL", f.name, "1").Keys(key).Args(args...).Blocking())
		if result.NonValkeyError() == nil {
			return result.ToArray()
		}
	}
	return c.Do(ctx, c.B().Fcall().Function(f.name).Numkeys(1).Key(key).Arg(args...).Build()).ToArray()
}

func (f function) parse(values []valkey.ValkeyMessage) (r reply, err error) {
	if len(values) < f.strings+f.numbers {
		return r, fmt.Errorf("%s gave too short a reply", f.name)
	}
	r.numbers = make([]int64, len(values)-f.strings)
	for i := 0; i < len(values) && err == nil; i++ {
		if i < f.strings {
			r.strings[i], err = values[i].ToString()
		} else {
			r.numbers[i-f.strings], err = values[i].ToInt64()
		}
	}
	return r, err
}

// LoadLibrary gives every primary this release's functions.
func (l *Ledger) LoadLibrary(ctx context.Context) error { return l.with(ctx, l.loadLibrary) }

func (l *Ledger) loadLibrary(ctx context.Context, c valkey.Client) error {
	var errs []error
	for address, node := range c.Nodes() {
		// Replicas refuse, and get the library from their primary.
		err := node.Do(ctx, node.B().FunctionLoad().Replace().FunctionCode(l.library).Build()).Error()
		if err != nil && (c.Mode() != valkey.ClientModeCluster || !serverSaid(err, "READONLY")) {
			errs = append(errs, fmt.Errorf("cannot load the ledger's functions into %s, which needs Valkey or Redis 7 and the right to FUNCTION LOAD: %w", address, err))
		}
	}
	return errors.Join(errs...)
}
