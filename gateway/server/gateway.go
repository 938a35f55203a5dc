// Package server is the gateway: an HTTP server that lets a model call through
// only when the ledger holds its greatest possible cost. Start at call.go, which
// takes a call through identify, parse, price, hold, forward, meter and settle.
//
// It runs on fasthttp because net/http alone costs more than all of metering.
package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentfold/agentfold/gateway/config"
	"github.com/agentfold/agentfold/gateway/ledger"
	"github.com/agentfold/agentfold/gateway/upstream"
)

// Timeouts are how long the gateway waits for its callers and on their behalf.
// A zero field takes its default.
type Timeouts struct {
	// Stall is how long a caller may neither send nor read. Default 30s.
	Stall time.Duration
	// Reserved is how long a call waits for other calls' holds. Default 2s.
	Reserved time.Duration
	// Grace is how long a stream is read for its usage after its caller has left.
	// Default 5s. A whole reply gets three times that, since cutting it may not
	// stop the vendor.
	Grace time.Duration
}

// Options configure a Gateway.
type Options struct {
	Settings *config.Settings
	// Ledger stays the caller's to close, after Serve returns.
	Ledger   ledger.Store
	Log      *slog.Logger
	Timeouts Timeouts
}

// Gateway serves the model APIs. It is safe for concurrent use.
type Gateway struct {
	ledger   ledger.Store
	log      *slog.Logger
	timeouts Timeouts

	config  atomic.Pointer[configured]
	prices  prices
	memory  *memory
	metrics *metrics
	calls   sync.Pool

	mounts      *http.ServeMux
	verifyToken TokenVerifier

	idPrefix string
	lastID   atomic.Uint64

	// started stays true through an outage, so that callers get the gateway's 503
	// and not a refused connection. Cut ends the calls that outlast a shutdown.
	started, draining, cut atomic.Bool
}

// configured is what a reload replaces.
type configured struct {
	*config.Settings
	upstream         *upstream.Client
	upstreamIsOpenAI bool
}

// New returns a gateway that has declared the config's tenants to the ledger.
func New(ctx context.Context, o Options) (*Gateway, error) {
	g := &Gateway{
		ledger: o.Ledger,
		log:    o.Log,
		timeouts: Timeouts{
			Stall:    cmp.Or(o.Timeouts.Stall, 30*time.Second),
			Reserved: cmp.Or(o.Timeouts.Reserved, 2*time.Second),
			Grace:    cmp.Or(o.Timeouts.Grace, 5*time.Second),
		},
		memory:   newMemory(),
		metrics:  newMetrics(o.Ledger),
		mounts:   http.NewServeMux(),
		idPrefix: "req_" + strings.ToLower(rand.Text()[:12]),
	}
	g.calls.New = func() any { return &call{gateway: g} }
	g.prices.stale = make(chan struct{}, 1)
	if err := g.apply(ctx, o.Settings); err != nil {
		return nil, err
	}
	return g, nil
}

// Settings returns the settings in force, which nobody may change.
func (g *Gateway) Settings() *config.Settings { return g.config.Load().Settings }

// Ledger returns the gateway's ledger.
func (g *Gateway) Ledger() ledger.Ledger { return g.ledger }

// Reload puts what load returns in force. Calls in flight finish under the old
// settings, which also stay if there is an error. One reload may run at a time.
func (g *Gateway) Reload(ctx context.Context, load func() (*config.Settings, error)) error {
	s, err := load()
	if old := g.Settings(); err == nil && (s.Listen != old.Listen || s.AdminListen != old.AdminListen || s.Ledger != old.Ledger) {
		err = errors.New("listen, adminListen and ledger cannot change while the gateway runs: restart it, or change them back")
	}
	if err == nil {
		err = g.apply(ctx, s)
	}
	if err != nil {
		g.metrics.configValid.Set(0)
		g.log.Error("the config was not reloaded; the old one stays", "error", err)
		return err
	}
	g.log.Info("reloaded the config")
	return nil
}

func (g *Gateway) apply(ctx context.Context, s *config.Settings) error {
	if s.Ledger.Gateway == "" {
		if err := g.ledger.Declare(ctx, s.Accounts); err != nil {
			return fmt.Errorf("cannot store the tenants: %w", err)
		}
	}
	host := s.UpstreamURL.Hostname()
	g.config.Store(&configured{
		Settings:         s,
		upstream:         upstream.New(s.UpstreamURL, s.UpstreamKey, s.UpstreamTimeout),
		upstreamIsOpenAI: strings.HasSuffix(host, ".openai.com") || strings.HasSuffix(host, ".openai.azure.com"),
	})
	g.prices.configure(s.Models)
	g.metrics.configValid.Set(1)
	return nil
}
