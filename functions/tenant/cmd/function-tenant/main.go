// Command function-tenant is the composition function of Tenant.
package main

import (
	"github.com/agentfold/agentfold/functions/internal/xr"
	"github.com/agentfold/agentfold/functions/tenant"
)

var version string

func main() {
	xr.Main("Composes Agentfold's Tenant for Crossplane.", version, tenant.Compose)
}
