package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/agentfold/agentfold/gateway/ledger"
	"github.com/agentfold/agentfold/gateway/report"
)

type exportCommand struct {
	ledgerFlags
	Period string   `short:"p" default:"this-month" help:"The days to report, in UTC: ${spans}."`
	Format string   `short:"o" default:"table" enum:"table,json,csv" help:"One of ${enum}."`
	Tenant []string `placeholder:"NAME" help:"Report only these tenants."`
}

func (c *exportCommand) Run(ctx context.Context) error {
	span, err := report.ParseSpan(c.Period, ledger.DayOf(time.Now()))
	if err != nil {
		return fmt.Errorf("--period: %w", err)
	}
	var r report.Report
	// The ledger is let go before printing, which a pager can hold up.
	if err := c.withBooks(ctx, func(books report.Books) (err error) {
		r, err = books.Export(ctx, report.Query{Span: span, Tenants: c.Tenant})
		return err
	}); err != nil {
		return err
	}
	switch c.Format {
	case "csv":
		return r.WriteCSV(os.Stdout)
	case "json":
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r)
	}
	return r.WriteTable(os.Stdout)
}
