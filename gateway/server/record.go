package server

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/agentfold/agentfold/gateway/dialect"
)

// record counts and logs a model call or a refusal. Nothing that a caller or
// the upstream wrote is in either: names come from the ledger and the price list.
func (c *call) record() {
	admitted := c.cost != ""
	if !admitted && c.failure == nil {
		return
	}
	var tenant, model, code string
	if c.caller.Account != nil {
		tenant = c.caller.Account.ID
	}
	if c.model != nil {
		model = c.model.Name
	}
	status := http.StatusOK
	if c.failure != nil {
		status, code = c.failure.Status, c.failure.Code
		if c.failure.Upstream {
			code = dialect.CodeUpstreamError
		}
		c.gateway.metrics.countError(tenant, model, code, admitted)
	}
	now := time.Now()
	took := now.Sub(c.started)
	if admitted {
		c.gateway.metrics.of(tenant, model).add(c.charge, c.hold.Amount, took)
	}

	// Going by the handler spares the logger's look-up of its caller.
	handler := c.gateway.log.Handler()
	if !handler.Enabled(context.Background(), slog.LevelInfo) {
		return
	}
	line := slog.NewRecord(now, slog.LevelInfo, "call", 0)
	attrs := append(make([]slog.Attr, 0, 12),
		slog.String("id", string(c.id)), slog.String("tenant", tenant), slog.String("namespace", c.caller.Namespace),
		slog.String("model", model), slog.Int("status", status), slog.Int64("ms", took.Milliseconds()))
	if code != "" {
		attrs = append(attrs, slog.String("code", code))
	}
	if admitted {
		attrs = append(attrs, slog.String("costUSD", c.cost),
			slog.Int64("inputTokens", c.charge.InputTokens), slog.Int64("outputTokens", c.charge.OutputTokens))
	}
	if c.charge.Estimated {
		attrs = append(attrs, slog.Bool("estimated", true))
	}
	line.AddAttrs(attrs...)
	_ = handler.Handle(context.Background(), line)
}
