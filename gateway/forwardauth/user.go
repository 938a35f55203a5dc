package forwardauth

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/agentfold/agentfold/gateway/dialect"
	"github.com/agentfold/agentfold/gateway/ledger"
	"github.com/agentfold/agentfold/gateway/login"
)

// The headers with which a verified user is passed on.
const (
	HeaderTenant = "Agentfold-Tenant"
	HeaderUser   = "Agentfold-User"
	HeaderEmail  = "Agentfold-Email"
)

// Login is what a chat page needs to start an Authorization Code flow with PKCE.
type Login struct {
	Issuer   string   `json:"issuer"`
	ClientID string   `json:"clientId"`
	Scopes   []string `json:"scopes"`
}

var (
	// errNoLogin is one answer for every cause, so that it does not list tenants.
	errNoLogin = dialect.NewError(http.StatusNotFound, "login_not_found",
		"there is no end-user login for this tenant and host: check the Tenant's spec.endUserIdentity and its conditions, and that this gateway serves it")
	errHost = dialect.NewError(http.StatusForbidden, "host_not_allowed",
		"end users may not log in at this host or from this origin: add it to the Tenant's spec.endUserIdentity.allowedHosts")
	errNoToken = dialect.NewError(http.StatusUnauthorized, "missing_token",
		"the request has no token: log in, and send the ID token as `Authorization: Bearer <token>`")
)

func (e endpoints) describeLogin(w http.ResponseWriter, r *http.Request, d *ledger.Directory) *dialect.Error {
	// The answer is public, and a page should be able to read a refusal too.
	w.Header().Set("Access-Control-Allow-Origin", "*")
	l := e.loginOf(d.Account(r.PathValue("tenant")))
	if l == nil || !allows(l, cmp.Or(originHost(r), requestedHost(r))) {
		return errNoLogin
	}
	reply := Login{Issuer: l.Issuer, ClientID: l.ClientID, Scopes: []string{oidc.ScopeOpenID}}
	for _, scope := range l.Scopes {
		if !slices.Contains(reply.Scopes, scope) {
			reply.Scopes = append(reply.Scopes, scope)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply)
	return nil
}

func (e endpoints) verifyUser(w http.ResponseWriter, r *http.Request, d *ledger.Directory) *dialect.Error {
	tenant, token := r.PathValue("tenant"), bearer(r)
	if token == "" {
		return errNoToken
	}
	l := e.loginOf(d.Account(tenant))
	if l == nil {
		return login.Refusal(errors.New("this tenant has no end-user login at this gateway"))
	}
	issuer := login.Issuer{URL: l.Issuer, Reach: login.Public}
	if e.Settings().EndUserIssuers.AllowPrivate {
		issuer.Reach = login.Private
	}
	user, err := e.verifier.Verify(r.Context(), issuer, l.ClientID, token)
	if err != nil {
		return login.Refusal(err)
	}
	if host := requestedHost(r); !allows(l, host) || !allows(l, cmp.Or(originHost(r), host)) {
		return errHost
	}

	w.Header().Set(HeaderTenant, tenant)
	// A subject is unique only within its issuer, which a tenant can change.
	w.Header().Set(HeaderUser, "oidc:"+l.Issuer+"#"+user.Subject)
	// It is sent even when empty, so that a proxy overwrites the client's own.
	w.Header().Set(HeaderEmail, user.Email)
	return nil
}

// loginOf returns an account's end-user login, or nil. One that shares its client
// with acceptTokens is off, as its tokens would be model keys.
func (e endpoints) loginOf(a *ledger.Account) *ledger.Login {
	if a == nil || a.Login == nil {
		return nil
	}
	if own := e.Settings().AcceptTokens; own != nil && own.Issuer == a.Login.Issuer && own.ClientID == a.Login.ClientID {
		return nil
	}
	return a.Login
}

// requestedHost is the host that the user asked the proxy for. Several values
// match no allowed host, since the first could be the client's own.
func requestedHost(r *http.Request) string {
	return cmp.Or(strings.Join(r.Header.Values("X-Forwarded-Host"), ","), r.Host)
}

// originHost is the host of the page that made the request, if a browser named one.
func originHost(r *http.Request) string {
	return strings.TrimPrefix(strings.TrimPrefix(r.Header.Get("Origin"), "https://"), "http://")
}

func allows(l *ledger.Login, host string) bool {
	return len(l.AllowedHosts) == 0 ||
		slices.ContainsFunc(l.AllowedHosts, func(allowed string) bool { return plainHost(allowed) == plainHost(host) })
}

// plainHost drops what a browser may or may not send: case, a default port and a final dot.
func plainHost(host string) string {
	name, port, _ := strings.Cut(strings.ToLower(host), ":")
	if port == "80" || port == "443" {
		port = ""
	}
	return strings.TrimSuffix(name, ".") + ":" + port
}
