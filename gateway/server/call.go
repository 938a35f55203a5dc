package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/agentfold/agentfold/gateway/dialect"
	"github.com/agentfold/agentfold/gateway/ledger"
	"github.com/agentfold/agentfold/gateway/price"
	"github.com/agentfold/agentfold/gateway/upstream"
)

// call is one request on its way through the gateway. Calls are pooled, and the
// fields outside progress keep their buffers from one use to the next.
type call struct {
	progress
	gateway  *Gateway
	id       []byte
	request  dialect.Request
	pieces   [][]byte
	exchange upstream.Exchange
	meter    dialect.Meter
}

// progress is what the steps have found so far, in their order.
type progress struct {
	ctx     *fasthttp.RequestCtx
	conn    net.Conn
	config  *configured
	errors  dialect.ErrorShape
	started time.Time

	caller ledger.Caller

	body     buffer
	bodyDone bool // no more of it will arrive

	model *price.Model
	bound price.Bound

	hold    ledger.Hold
	holding bool  // and not yet settled
	limit   int64 // that the gateway sets, or dialect.NoLimit

	sent     time.Time
	departed time.Time // when the caller was found to have left
	reply    buffer
	filled   int  // bytes of reply that are read and not passed on
	events   bool // the reply is a stream of them
	relaying bool // the reply outlives the handler

	charge  ledger.Charge
	cost    string // of charge, as text
	failure *dialect.Error
}

func (g *Gateway) begin(ctx *fasthttp.RequestCtx) *call {
	c := g.calls.Get().(*call)
	c.ctx, c.conn, c.config, c.started = ctx, ctx.Conn(), g.config.Load(), ctx.Time()
	if len(ctx.Request.Header.Peek("Anthropic-Version")) > 0 {
		c.errors = dialect.AnthropicErrors
	}
	c.id = strconv.AppendUint(append(c.id[:0], g.idPrefix...), g.lastID.Add(1), 36)
	return c
}

// run takes an identified caller's model call through the remaining steps.
func (c *call) run(d *dialect.Dialect) *dialect.Error {
	if err := c.parse(d); err != nil {
		return err
	}
	if err := c.price(); err != nil {
		return err
	}
	if err := c.takeHold(); err != nil {
		return err
	}
	if err := c.forward(); err != nil {
		return err
	}
	return c.answer()
}

func (c *call) parse(d *dialect.Dialect) *dialect.Error {
	body, err := c.readBody()
	if err != nil {
		return err
	}
	if err := c.request.Parse(d, body, c.config.ExtraRequestFields); err != nil {
		return err
	}
	if d.Errors == dialect.AnthropicErrors {
		for _, betas := range c.ctx.Request.Header.PeekAll("Anthropic-Beta") {
			c.request.Betas(betas)
		}
	}
	return nil
}

// unlisted stands for every model that nobody has described, so that callers
// cannot make up labels and ledger rows.
var unlisted = price.NewModel("(unlisted)", price.List{})

// price finds the model and the call's greatest cost. An account without a
// budget has no promise to keep, so its calls need no true bound.
func (c *call) price() *dialect.Error {
	name := c.request.Model
	if !allows(c.caller.Account, string(name)) {
		return modelError(http.StatusForbidden, "model_not_allowed", name, "is not among this tenant's allowedModels")
	}
	model, view := c.gateway.prices.find(name)
	switch {
	case model != nil:
	case view.listed:
		return errNoModel(name)
	case !view.reached:
		return errUnreachable
	default:
		model = unlisted
	}
	c.model = model
	if c.request.Dialect.Free {
		return nil
	}

	var err error
	c.bound, err = model.Bound(&c.request.Demand)
	switch {
	case err == nil || c.caller.Account.Budget == nil:
		return nil
	case errors.Is(err, price.ErrUnpriced):
		return modelError(http.StatusBadRequest, "model_not_priced", name, fmt.Sprintf("%v, so a budget cannot admit this call: "+
			"ask an admin to give the price in the LanguageModel, or under models in the gateway's config", err))
	}
	return dialect.NewError(http.StatusBadRequest, "cost_unbounded", err.Error())
}

func allows(a *ledger.Account, model string) bool {
	return len(a.AllowedModels) == 0 ||
		slices.ContainsFunc(a.AllowedModels, func(pattern string) bool { return price.Match(pattern, model) })
}

// takeHold admits the call, and decides its output limit if it has none.
func (c *call) takeHold() *dialect.Error {
	r := ledger.Request{
		Account: c.caller.Account.ID, Namespace: c.caller.Namespace, Model: c.model.Name,
		Base: c.bound.Base, PerToken: c.bound.PerToken, Output: max(c.request.Limit, 0),
	}
	unlimited := c.request.Limit == dialect.NoLimit && c.request.Demand.Choices > 0
	if unlimited {
		r.MinOutput = c.request.Dialect.MinLimit
		r.Output = max(cmp.Or(c.model.MaxOutput, ledger.UsefulOutput), r.MinOutput)
	}
	var err error
	if c.hold, err = ledger.Await(context.Background(), c.gateway.ledger, r, c.gateway.timeouts.Reserved); err != nil {
		return ledgerError(err)
	}
	c.holding, c.limit = true, dialect.NoLimit

	// Where no budget needs a limit, the gateway does not guess at the model's.
	if unlimited && (c.model.MaxOutput > 0 || c.caller.Account.Budget != nil || c.hold.Output < r.Output) {
		c.limit = c.hold.Output
		if c.limit != c.model.MaxOutput {
			c.ctx.Response.Header.Set(HeaderOutputLimit, strconv.FormatInt(c.limit, 10))
		}
	}
	return nil
}

// forward sends the call and waits for the reply's header. Of the caller's own
// headers and query, only what selects a version of the API goes along.
func (c *call) forward() *dialect.Error {
	x, d := &c.exchange, c.request.Dialect
	query := ""
	if d.Errors == dialect.AnthropicErrors && string(c.ctx.QueryArgs().Peek("beta")) == "true" {
		query = "?beta=true"
	}
	x.Start(c.config.upstream, http.MethodPost, "/v1", d.Path, query)
	x.AddHeader("X-Request-Id", c.id)
	if d.Errors == dialect.AnthropicErrors {
		x.AddAPIKey()
		for _, name := range [...]string{"Anthropic-Version", "Anthropic-Beta"} {
			for _, value := range c.ctx.Request.Header.PeekAll(name) {
				x.AddHeader(name, value)
			}
		}
	}

	if c.model.OpenAI || c.config.upstreamIsOpenAI {
		c.request.ForOpenAI()
	}
	c.pieces = c.request.Body(c.pieces[:0], c.limit)
	err := x.Send(c.pieces)
	c.releaseBody()
	if err != nil {
		c.gateway.log.Warn("cannot reach the upstream", "id", string(c.id), "error", err)
		c.settle(notServed)
		return errUnreachable
	}
	c.sent = time.Now()
	c.meter.Reset(&c.request)
	if err := x.Receive(c); err != nil {
		return c.broken(err)
	}
	return nil
}

func (c *call) releaseBody() {
	clear(c.pieces)
	c.request.Release()
	c.body.free()
}

// end is the last step of every request, however it went.
func (c *call) end() {
	c.settle(cutShort)
	c.exchange.Close()
	c.releaseBody()
	c.reply.free()
	c.record()
	c.progress = progress{}
	c.gateway.calls.Put(c)
}
