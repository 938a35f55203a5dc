package e2e

import (
	"fmt"
	"testing"

	"github.com/agentfold/agentfold/apis/names"
	platform "github.com/agentfold/agentfold/apis/platform/v1alpha1"
	"github.com/agentfold/agentfold/test/controlplane"
)

// platformVersions returns what kubectl finds, with its resource versions.
func platformVersions(t *testing.T, args ...string) string {
	t.Helper()
	return kubectl(t, append([]string{"get", "-o", "yaml"}, args...)...)
}

// platformStaysSettled restarts every component, which has all reconciled again,
// and wants nothing of a settled cluster and its tenant to be written.
func platformStaysSettled(t *testing.T, cluster, tenant string) {
	t.Helper()
	secrets := func() string {
		return platformVersions(t, "secrets", "-n", cluster) + platformVersions(t, "secrets", "-n", tenant) +
			platformVersions(t, "secrets", "-n", names.PlatformNamespace)
	}
	objects := func() string {
		const kinds = "configmaps,deployments,services,networkpolicies,resourcequotas,limitranges,languagemodels"
		return platformVersions(t, kinds, "-n", cluster) + platformVersions(t, kinds, "-n", tenant) +
			platformVersions(t, "tenant/"+tenant, "budget/"+tenant, "namespace/"+tenant, "namespacemembership/"+tenant+".tenant",
				"languagecluster/"+cluster, "ledgeraccess/"+cluster, "namespacemembership/"+cluster+".cluster") + secrets()
	}

	// A newcomer waits behind all that was there when a controller started.
	var newcomers int
	catchUp := func() {
		newcomers++
		name := fmt.Sprint(tenant, "-newcomer-", newcomers)
		tenantReady(t, name, "", 0)
	}

	waitFor(t, "", cluster, func(a *platform.LedgerAccess) error { return providerEqual(len(a.Status.AtProvider.Leaving), 0) })
	secretsBefore := secrets()

	// A test's quick edits can open a circuit breaker, which a restart would close.
	must(t, plane.Restart(t.Context(), controlplane.Crossplane))
	kubectl(t, "wait", "--for=condition=Responsive", "--timeout=5m", "languagecluster/"+cluster, "tenant/"+tenant)
	catchUp()
	before := objects()
	for _, c := range []controlplane.Component{controlplane.Provider, controlplane.Crossplane} {
		must(t, plane.Restart(t.Context(), c))
	}
	catchUp()
	must(t, providerEqual(objects(), before))

	for _, c := range []controlplane.Component{controlplane.Valkey, controlplane.FunctionTenant, controlplane.FunctionLanguageCluster} {
		must(t, plane.Restart(t.Context(), c))
	}
	catchUp()
	must(t, providerEqual(secrets(), secretsBefore))
}
