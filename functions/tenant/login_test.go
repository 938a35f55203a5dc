package tenant_test

import (
	"fmt"
	"testing"

	agents "github.com/agentfold/agentfold/apis/agents/v1beta1"
	platform "github.com/agentfold/agentfold/apis/platform/v1alpha1"
	"github.com/agentfold/agentfold/functions/internal/xrtest"
)

func TestEndUserLogin(t *testing.T) {
	const identity = `endUserIdentity: {enabled: %t, issuer: "https://id.example", clientId: chat, scopes: [email], allowedHosts: [chat.example]}`
	equal(t, "on", &platform.Login{Issuer: "https://id.example", ClientID: "chat", Scopes: []string{"email"}, AllowedHosts: []string{"chat.example"}},
		budget(cluster(t).Settle(named("acme", fmt.Sprintf(identity, true))), "acme").Login)
	equal(t, "off", nil, budget(cluster(t).Settle(named("acme", fmt.Sprintf(identity, false))), "acme").Login)
}

func TestReservedIssuers(t *testing.T) {
	for issuer, refused := range map[string]bool{
		"https://sso.example/realm":                                  true,
		"http://SSO.example/Realm/":                                  true,
		"https://sso.example.:443//realm":                            true,
		"https://sso.example:0443/x/../%72ealm":                      true,
		"https://sso.example/realm/.well-known/openid-configuration": true,
		"https://oidc.cloud.example/id/7":                            true,
		"https://kubernetes.default.svc.cluster.local/":              true,
		"https://kubernetes.default.svc:443":                         true,
		"https://sso.example/realm2":                                 false,
		"https://sso.example:8443/realm":                             false,
		"https://sso.example":                                        false,
	} {
		w := cluster(t).Settings(`{consoleIssuer: "https://sso.example/realm/", serviceAccountIssuers: [oidc.cloud.example/id/7]}`)
		out := w.Settle(named("acme", fmt.Sprintf("endUserIdentity: {enabled: true, clientId: chat, issuer: %q}", issuer)))
		equal(t, issuer+" reported", refused, out.Trouble(agents.ConditionEndUserIdentityRefused) != "")
		equal(t, issuer+" withheld", refused, budget(out, "acme").Login == nil)
		equal(t, issuer+" kept from gateways", refused, xrtest.Get[platform.Consent](out, "Consent/tenant.acme").Spec.LoginIssuer != issuer)
	}
}
