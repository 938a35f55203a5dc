package main

import (
	"log/slog"

	"github.com/agentfold/agentfold/gateway/config"
	"github.com/agentfold/agentfold/gateway/ledger"
	"github.com/agentfold/agentfold/gateway/ledger/embedded"
	"github.com/agentfold/agentfold/gateway/ledger/valkey"
)

func openLedger(s config.LedgerSettings, log *slog.Logger) (ledger.Store, error) {
	if s.Path != "" {
		return embedded.Open(s.Path, embedded.Options{Log: log})
	}
	return valkey.Open(valkey.Options{URL: s.URL, CA: []byte(s.CA), Gateway: s.Gateway, Lease: s.Lease, Log: log})
}
