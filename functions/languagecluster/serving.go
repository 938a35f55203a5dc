package languagecluster

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/functions/internal/xr"
)

// serving says whose money a gateway may spend. Whoever controls the cluster's
// namespace can rewrite the spend of those accounts, hence the consent.
type serving struct {
	// tenants are the ids served, sorted.
	tenants []string
	// issuers are those of the served tenants' end users.
	issuers []*url.URL
	// payer is the account that gateway-key charges, or empty to refuse that key.
	payer string
	// confined marks a claim inside a Tenant that is, or may be, isolated.
	confined bool
	// unwelcome marks a claim inside a Tenant that has not agreed to it.
	unwelcome bool
}

func (c *cluster) decideServing(namespace xr.Object) (serving, error) {
	var out serving
	holder, former := namespace.Label(names.LabelTenant), namespace.Annotation(names.AnnotationLastTenant)

	var waiting []string
	candidates := append([]string{holder}, c.spec.Gateway.Tenants...)
	slices.Sort(candidates)
	for _, tenant := range slices.Compact(candidates) {
		if tenant == "" {
			continue
		}
		consent, found, err := c.ConsentOf(names.TenantConsent(tenant))
		if err != nil {
			return out, err
		}
		if tenant == holder {
			out.confined = c.claimed && (!found || !consent.Unisolated)
		}
		switch {
		case tenant == holder && !c.claimed,
			c.claimed && names.IsClaim(tenant) && names.HomeNamespace(tenant) == c.namespace && (found || tenant == holder),
			found && consent.LanguageCluster == c.cluster.ID,
			!found && c.Offline() && tenant != holder:
			out.tenants = append(out.tenants, tenant)
			if issuer, err := url.Parse(consent.LoginIssuer); err == nil && issuer.Host != "" {
				out.issuers = append(out.issuers, issuer)
			}
		default:
			waiting = append(waiting, tenant)
		}
	}

	remedy := fmt.Sprintf("A Tenant agrees by setting spec.model.languageCluster to %s.", c.cluster.ID)
	state := fine("Serving")
	switch {
	case slices.Contains(waiting, holder):
		out.tenants, out.unwelcome, waiting = nil, true, nil
		state = failed("NoConsent", fmt.Sprintf("The namespace belongs to the Tenant %s, which has not agreed to this cluster, so it serves nothing. %s", holder, remedy))
	case holder == "" && former != "":
		state = failed("TenantGone", fmt.Sprintf("%s was capped by the Tenant %s, and is refused until another holds the namespace or an admin removes its annotation %s.",
			names.GatewayKey, former, names.AnnotationLastTenant))
	default:
		out.payer = cmp.Or(holder, names.OwnAccount(c.namespace))
	}
	if out.payer == "" && len(out.tenants) > 0 {
		c.note("Serving", state) // It is still of use to the others.
	} else {
		c.need("Serving", state)
	}
	c.Trouble("TenantsNotServed", "NoConsent", xr.Listing(waiting, "These tenants are listed, and do not exist or have not agreed. "+remedy))
	c.status.Tenants = out.tenants
	return out, nil
}
