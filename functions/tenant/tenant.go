// Package tenant composes a Tenant: a fence, a quota and a key in each member
// namespace, and one ledger account for them all.
//
// It never composes a Namespace, which Crossplane would delete with the Tenant.
// The provider labels each one instead, through a NamespaceMembership.
package tenant

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	agents "github.com/agentfold/agentfold/apis/agents/v1beta1"
	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/apis/settings"
	"github.com/agentfold/agentfold/functions/internal/apikey"
	"github.com/agentfold/agentfold/functions/internal/xr"
)

// tenant is what a Tenant asks for, within the platform's ceilings.
type tenant struct {
	xr.Identity
	caps
	spec     agents.TenantSpec
	settings settings.Settings
	labels   map[string]string
}

// Compose is the function.
func Compose(p *xr.Pass) error {
	t, err := read(p)
	if err != nil {
		return err
	}
	members := join(p, t)
	peers, err := confirmPeers(p, t)
	if err != nil {
		return err
	}
	gateways, err := findGateways(p, t, members)
	if err != nil {
		return err
	}
	corpus := measureCorpus(p, t, members)
	login := endUserLogin(p, t)
	account := newAccount(p, t, corpus, login)

	var usage quotaUsage
	for _, namespace := range members {
		name := namespace.name
		if len(t.compute) > 0 {
			usage.add(t.compute, p.Compose(quota(t, name)))
		}
		if defaults := defaultRequests(t, name); defaults != nil {
			p.Compose(defaults)
		}
		if t.isolated {
			p.Compose(isolation(t, name, peers, gateways))
		}
		p.Compose(env(t, name, gateways.endpointFor(name), corpus))
		account.addKeys(name, apikey.Compose(p, t.meta(name, names.TenantKey), namespace.found, account.accepts))
	}
	p.Compose(account.budget)
	p.Compose(consent(t, login))

	p.Trouble(agents.ConditionNameConflict, "NameTaken",
		xr.Listing(p.Occupied(), "Each exists and is not this tenant's, so it is left alone: rename or delete it."))
	p.SetStatus(&agents.TenantStatus{
		ObservedGeneration: p.Composite().Generation(),
		ID:                 t.ID,
		MemberNamespaces:   int32(len(members)),
		Quota:              usage.status(),
		Model:              account.report(p, t, gateways.endpointFor("")),
		TotalCorpusBytes:   corpus.bytes,
	})
	return nil
}

func read(p *xr.Pass) (t *tenant, err error) {
	t = &tenant{}
	if t.Identity, err = p.Identity(); err != nil {
		return nil, err
	}
	if t.settings, err = p.Settings(); err != nil {
		return nil, err
	}
	if err = p.Composite().Decode(&t.spec, "spec"); err != nil {
		return nil, err
	}
	var ceilings settings.Ceilings
	if t.ClaimNamespace != "" {
		ceilings = t.settings.ClaimCeilings
	}
	if t.caps, err = capsOf(t.spec, ceilings); err != nil {
		return nil, err
	}
	p.Trouble(agents.ConditionCeilingApplied, "AboveCeiling",
		xr.Listing(t.lowered, "The platform's ceilings for claims apply instead."))
	t.labels = map[string]string{names.LabelTenant: t.ID}
	return t, nil
}

func (t *tenant) meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: t.labels}
}
