package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/agentfold/agentfold/gateway/config"
	"github.com/agentfold/agentfold/gateway/dialect"
)

// MaySpend says why a token may not be used like the gateway's own key, if it
// may not. Nil settings accept no token.
func (v *Verifier) MaySpend(ctx context.Context, accept *config.AcceptTokens, token string) *dialect.Error {
	if accept == nil {
		return Refusal(errors.New("this gateway takes only keys"))
	}
	// Whoever deploys the gateway named this issuer, which is often a Service beside it.
	issuer := Issuer{URL: accept.Issuer, Via: accept.DiscoveryURL, Reach: Private}
	user, err := v.Verify(ctx, issuer, accept.ClientID, token)
	switch {
	case err != nil:
		return Refusal(err)
	case user.Email == "":
		return Refusal(errors.New("it has no verified email address: ask for the scope email when you log in"))
	case !user.InDomain(accept.EmailDomain):
		return Refusal(fmt.Errorf("its email address is not at %s", accept.EmailDomain))
	}
	return nil
}

// Refusal puts an error from Verify in the caller's terms.
func Refusal(err error) *dialect.Error {
	switch {
	case errors.Is(err, ErrAddress):
		return dialect.NewError(http.StatusServiceUnavailable, "issuer_not_allowed",
			"the issuer is at an address that this gateway may not fetch: use a public one, or have the platform allow private issuers")
	case errors.Is(err, ErrIssuer):
		e := dialect.NewError(http.StatusServiceUnavailable, "issuer_unavailable",
			"the issuer's keys cannot be read, so the token cannot be checked: the gateway's log has the cause")
		e.RetryAfter = fetchPause
		return e
	}
	return dialect.NewError(http.StatusUnauthorized, "invalid_token", "the token is not accepted: "+err.Error())
}
