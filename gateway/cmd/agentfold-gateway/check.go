package main

import (
	"cmp"
	"fmt"

	"github.com/agentfold/agentfold/gateway/config"
	"github.com/agentfold/agentfold/gateway/ledger"
	"github.com/agentfold/agentfold/gateway/price"
)

type checkCommand struct{ configFlag }

// Run prints caps and prices as they were understood, so that a misplaced
// decimal point shows.
func (c *checkCommand) Run() error {
	s, err := config.Load(c.Config)
	if err != nil {
		return err
	}
	fmt.Println("The config is valid.")
	for _, a := range s.Accounts {
		budget := "no budget"
		if a.Budget != nil {
			budget = fmt.Sprintf("budget $%s (%s)", a.Budget, cmp.Or(a.Period, ledger.Total))
		}
		fmt.Printf("tenant %s: %s, rpm %s, maxConcurrent %s\n", a.ID, budget, capOf(a.RPM), capOf(a.MaxConcurrent))
	}
	for _, m := range s.Models {
		var in, out price.Usage
		in.Tokens[price.Input], out.Tokens[price.Output] = 1e6, 1e6
		fmt.Printf("model %s: $%s in and $%s out for a million tokens\n", m.Name, m.Cost(nil, &in), m.Cost(nil, &out))
	}
	return nil
}

func capOf(n int32) string {
	if n == 0 {
		return "not capped"
	}
	return fmt.Sprint(n)
}
