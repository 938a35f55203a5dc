package server

import (
	"bytes"
	"context"
	"errors"
	"net/http"

	"github.com/agentfold/agentfold/gateway/dialect"
	"github.com/agentfold/agentfold/gateway/ledger"
)

// identify finds who pays. Either header may hold the key: an Anthropic client
// can be set up to send both, one of them a placeholder.
func (c *call) identify() *dialect.Error {
	header := &c.ctx.Request.Header
	credentials := [...][]byte{bearer(header.Peek("Authorization")), header.Peek("X-Api-Key")}
	if len(credentials[0])+len(credentials[1]) == 0 {
		return errNoKey
	}
	directory, err := c.gateway.ledger.Directory()
	if err != nil {
		return ledgerError(err)
	}
	for _, key := range credentials {
		if len(key) == 0 {
			continue
		}
		if c.caller, err = directory.Identify(key); err == nil || errors.Is(err, ledger.ErrNoPayer) {
			return ledgerError(err)
		}
	}
	if c.gateway.verifyToken != nil && c.config.AcceptTokens != nil {
		for _, token := range credentials {
			if bytes.Count(token, []byte(".")) == 2 {
				return c.identifyByToken(directory, string(token))
			}
		}
	}
	return ledgerError(err)
}

func (c *call) identifyByToken(directory *ledger.Directory, token string) *dialect.Error {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	err := c.gateway.verifyToken(ctx, token)
	if refusal, ok := errors.AsType[*dialect.Error](err); ok {
		return refusal
	}
	if err != nil {
		return dialect.NewError(http.StatusUnauthorized, "invalid_token", "the token is not accepted: "+err.Error())
	}
	c.caller, err = directory.Own()
	return ledgerError(err)
}

func bearer(authorization []byte) []byte {
	scheme, token, _ := bytes.Cut(authorization, []byte(" "))
	if !bytes.EqualFold(scheme, []byte("Bearer")) {
		return nil
	}
	return bytes.TrimSpace(token)
}
