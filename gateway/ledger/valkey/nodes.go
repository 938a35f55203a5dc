package valkey

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/valkey-io/valkey-go"
)

// node is one server process.
type node struct {
	valkey.Client
	address  string
	sentinel bool
}

// eachNode runs f on every server on which a gateway may have to log in: the
// primaries, their replicas, and Sentinels that want a password. It goes on past
// a failure.
func (l *Ledger) eachNode(ctx context.Context, f func(context.Context, node) error) error {
	return l.with(ctx, func(ctx context.Context, c valkey.Client) error {
		var errs []error
		note := func(address string, err error) {
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", address, err))
			}
		}
		for address, client := range c.Nodes() {
			note(address, f(ctx, node{Client: client, address: address}))
		}
		if c.Mode() != valkey.ClientModeSentinel {
			return errors.Join(errs...)
		}

		// Under Sentinel the client knows only the primary.
		o := l.connection.option
		visit := func(address string, sentinel bool) {
			direct := o
			direct.InitAddress, direct.Sentinel, direct.ForceSingleClient = []string{address}, valkey.SentinelOption{}, true
			direct.ClusterOption = valkey.ClusterOption{}
			if sentinel {
				direct.Username, direct.Password, direct.SelectDB = o.Sentinel.Username, o.Sentinel.Password, 0
			}
			client, err := valkey.NewClient(direct)
			if err == nil {
				defer client.Close()
				err = f(ctx, node{Client: client, address: address, sentinel: sentinel})
			}
			note(address, err)
		}
		replicas, err := replicasOf(ctx, c)
		note("the primary", err)
		for _, address := range replicas {
			visit(address, false)
		}
		if o.Sentinel.Password != "" {
			for _, address := range o.InitAddress {
				visit(address, true)
			}
		}
		return errors.Join(errs...)
	})
}

// replicasOf returns the addresses of the replicas that are connected to a primary.
func replicasOf(ctx context.Context, primary valkey.Client) ([]string, error) {
	role, err := primary.Do(ctx, primary.B().Role().Build()).ToArray()
	if err != nil || len(role) != 3 {
		return nil, err
	}
	replicas, err := role[2].ToArray()
	var addresses []string
	for _, replica := range replicas {
		if fields, _ := replica.AsStrSlice(); len(fields) >= 2 {
			addresses = append(addresses, net.JoinHostPort(fields[0], fields[1]))
		}
	}
	return addresses, err
}

// Incarnation returns a text that changes when a server restarts, joins, leaves
// or is emptied: whenever users, functions or accounts may have to be put back.
func (l *Ledger) Incarnation(ctx context.Context) (string, error) {
	var parts []string
	err := l.with(ctx, func(ctx context.Context, c valkey.Client) error {
		epoch, err := text(c.Do(ctx, c.B().Get().Key(epochKey).Build()))
		if err == nil && epoch == "" {
			epoch = rand.Text()
			err = c.Do(ctx, c.B().Set().Key(epochKey).Value(epoch).Build()).Error()
		}
		parts = append(parts, epoch)
		return err
	})
	if err != nil {
		return "", err
	}

	// A node that does not answer is left out, which is a change too.
	_ = l.eachNode(ctx, func(ctx context.Context, n node) error {
		info, err := n.Do(ctx, n.B().Info().Section("server").Build()).ToString()
		if _, rest, found := strings.Cut(info, "run_id:"); found {
			run, _, _ := strings.Cut(rest, "\r")
			parts = append(parts, run)
		}
		return err
	})
	slices.Sort(parts)
	return strings.Join(parts, " "), nil
}
