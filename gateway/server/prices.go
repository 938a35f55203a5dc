package server

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentfold/agentfold/gateway/price"
	"github.com/agentfold/agentfold/gateway/upstream"
)

const (
	refreshEvery = 30 * time.Second
	// refreshPause is the least time between two fetches, which callers can
	// cause by asking for a model that is not known.
	refreshPause = 250 * time.Millisecond
	fetchTimeout = 10 * time.Second
	maxModelInfo = 64 << 20
)

// priceView is the prices at one moment.
type priceView struct {
	*price.Catalog
	// reached is whether the upstream has ever answered, and listed whether with
	// its models. If so, it serves no others.
	reached, listed bool
	// replaced is closed when there is a newer view.
	replaced chan struct{}
}

// prices joins the config's models and the upstream's.
type prices struct {
	view  atomic.Pointer[priceView]
	stale chan struct{}

	mu                 sync.Mutex
	configured, listed []*price.Model
	reached            bool
}

func (p *prices) configure(models []*price.Model) {
	p.update(func() { p.configured = models })
	p.askForRefresh()
}

func (p *prices) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	old := p.view.Swap(&priceView{
		Catalog:  price.NewCatalog(slices.Concat(p.listed, p.configured)...),
		reached:  p.reached,
		listed:   p.listed != nil,
		replaced: make(chan struct{}),
	})
	if old != nil {
		close(old.replaced)
	}
}

func (p *prices) askForRefresh() {
	select {
	case p.stale <- struct{}{}:
	default:
	}
}

// find returns the model of this name, or nil. Before it gives up it waits for
// a refresh, so that a model works as soon as the upstream serves it.
func (p *prices) find(name []byte) (*price.Model, *priceView) {
	v := p.view.Load()
	if m := v.Find(name); m != nil || v.reached && !v.listed {
		return m, v
	}
	p.askForRefresh()
	select {
	case <-v.replaced:
	case <-time.After(fetchTimeout):
	}
	v = p.view.Load()
	return v.Find(name), v
}

// refreshPrices runs until ctx ends.
func (g *Gateway) refreshPrices(ctx context.Context) {
	var lastWarning time.Time
	for next := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-g.prices.stale:
		case <-time.After(next):
		}
		began := time.Now()
		models, err := fetchModels(ctx, g.config.Load())
		g.prices.update(func() {
			// Old prices serve better than none.
			if models != nil {
				g.prices.listed = models
			}
			g.prices.reached = g.prices.reached || err == nil
		})
		g.reportUnpriced()

		pause := refreshPause
		if err == nil {
			// A long list must not let callers keep the upstream busy with it.
			pause, next = max(pause, 4*time.Since(began)), refreshEvery
		} else {
			if time.Since(lastWarning) > refreshEvery && ctx.Err() == nil {
				lastWarning = time.Now()
				g.log.Warn("cannot fetch prices from the upstream; trying on", "error", err)
			}
			next = 0
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// fetchModels asks for LiteLLM's model list. Another kind of upstream has none,
// and gives nil without an error.
func fetchModels(ctx context.Context, c *configured) ([]*price.Model, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	status, body, err := c.upstream.Get("/model/info", maxModelInfo, upstream.WatcherFunc(ctx.Err))
	switch {
	case err != nil:
		return nil, err
	case string(body) == `{"data":[]}`, bytes.Contains(body, []byte("Model List not loaded")):
		// These are LiteLLM's two ways of having no models.
		return []*price.Model{}, nil
	case status == http.StatusOK:
		// Some servers answer every path.
		if models, _ := price.FromLiteLLM(body); len(models) > 0 {
			return models, nil
		}
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
	case status >= http.StatusBadGateway:
		return nil, fmt.Errorf("/model/info answered HTTP %d", status)
	case len(c.Models) == 0:
		return nil, fmt.Errorf("/model/info answered HTTP %d: check upstream.url and upstream.keyEnv, "+
			"or give prices under models if the upstream is not LiteLLM", status)
	}
	return nil, nil
}

// reportUnpriced lets a cluster's LanguageModels say that they have no price.
func (g *Gateway) reportUnpriced() {
	reporter, ok := g.ledger.(interface{ ReportUnpriced(names []string) })
	view := g.prices.view.Load()
	if !ok || !view.listed {
		return
	}
	var names []string
	for _, m := range view.Models() {
		if !m.Priced() {
			names = append(names, m.Name)
		}
	}
	reporter.ReportUnpriced(names)
}
