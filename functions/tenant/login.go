package tenant

import (
	"net/url"
	"path"
	"slices"
	"strings"

	agents "github.com/agentfold/agentfold/apis/agents/v1beta1"
	platform "github.com/agentfold/agentfold/apis/platform/v1alpha1"
	"github.com/agentfold/agentfold/functions/internal/xr"
)

// inClusterIssuers are the names that an API server goes by from inside.
var inClusterIssuers = []string{
	"https://kubernetes", "https://kubernetes.default", "https://kubernetes.default.svc", "https://kubernetes.default.svc.cluster.local",
}

// endUserLogin returns the tenant's login, unless it is off or its issuer is one
// whose tokens mean something else.
func endUserLogin(p *xr.Pass, t *tenant) *platform.Login {
	var login *platform.Login
	var refusal string
	if id := t.spec.EndUserIdentity; id != nil && id.Enabled {
		same := func(other string) bool { return other != "" && canonical(other) == canonical(id.Issuer) }
		switch {
		case same(t.settings.ConsoleIssuer):
			refusal = "the console's issuer"
		case slices.ContainsFunc(slices.Concat(inClusterIssuers, t.settings.ServiceAccountIssuers), same):
			refusal = "the cluster's service-account issuer"
		default:
			login = &platform.Login{Issuer: id.Issuer, ClientID: id.ClientID, Scopes: id.Scopes, AllowedHosts: id.AllowedHosts}
		}
	}
	if refusal != "" {
		refusal = "spec.endUserIdentity.issuer is " + refusal + ", so end-user login is off. Give end users a provider of their own."
	}
	p.Trouble(agents.ConditionEndUserIdentityRefused, "ReservedIssuer", refusal)
	return login
}

// canonical gives every spelling of an issuer one form. It ignores the scheme,
// case, a default port, a final dot, escapes, redundant slashes and dots, and
// the discovery path.
func canonical(issuer string) string {
	issuer = strings.TrimSpace(issuer)
	if !strings.Contains(issuer, "://") {
		issuer = "https://" + issuer
	}
	u, err := url.Parse(issuer)
	if err != nil {
		return issuer
	}
	host := strings.TrimRight(u.Hostname(), ".")
	if port := strings.TrimLeft(u.Port(), "0"); port != "" && port != "80" && port != "443" {
		host += ":" + port
	}
	rest := strings.TrimSuffix(path.Clean("/"+strings.ToLower(u.Path)), "/.well-known/openid-configuration")
	return strings.ToLower(host) + strings.TrimSuffix(rest, "/")
}
