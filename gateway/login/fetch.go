package login

import (
	"context"
	"crypto"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
)

// What one issuer can cost the gateway.
const (
	fetchTimeout = 10 * time.Second
	maxRedirects = 3
	maxHeader    = 32 << 10
	maxDocument  = 256 << 10
	maxKeys      = 32
	maxRSABits   = 8192
)

// newTransport connects only within reach. It judges each address as the socket
// is about to connect to it, so no DNS answer, redirect or jwks_uri gets around
// the check. For that reason it uses no proxy.
func newTransport(reach Reach) http.RoundTripper {
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return reach.check(to.Addr())
	}}
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			host, port, err := net.SplitHostPort(address)
			if err == nil {
				host, err = reach.name(host)
			}
			if err != nil {
				return nil, err
			}
			return dialer.DialContext(ctx, network, net.JoinHostPort(host, port))
		},
		TLSHandshakeTimeout:    fetchTimeout,
		MaxResponseHeaderBytes: maxHeader,
		DisableKeepAlives:      true,
	}
}

// fetcher reads one issuer's documents.
type fetcher struct {
	issuer    Issuer
	transport http.RoundTripper
}

// RoundTrip sends each of a fetch's requests, redirects too.
func (f fetcher) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != "https" && strings.HasPrefix(f.issuer.URL, "https:") {
		return nil, errors.New("an https issuer may not lead to plain http")
	}
	// The discovery document names the keys by the issuer's public URL.
	path, own := strings.CutPrefix(r.URL.String(), strings.TrimSuffix(f.issuer.URL, "/")+"/")
	if own && f.issuer.Via != "" {
		via, err := url.Parse(strings.TrimSuffix(f.issuer.Via, "/") + "/" + path)
		if err != nil {
			return nil, err
		}
		r = r.Clone(r.Context())
		r.URL, r.Host = via, ""
	}
	reply, err := f.transport.RoundTrip(r)
	if err == nil {
		reply.Body = http.MaxBytesReader(nil, reply.Body, maxDocument)
	}
	return reply, err
}

// keys returns the issuer's signing keys. go-oidc's own key set would fetch again
// for every forged token, and trust a withdrawn key for as long as it verifies.
func (f fetcher) keys() ([]crypto.PublicKey, error) {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	client := &http.Client{Transport: f, CheckRedirect: func(_ *http.Request, before []*http.Request) error {
		if len(before) > maxRedirects {
			return errors.New("too many redirects")
		}
		return nil
	}}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, client), f.issuer.URL)
	if err != nil {
		return nil, err
	}
	var discovered oidc.ProviderConfig
	if err := provider.Claims(&discovered); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, discovered.JWKSURL, nil)
	if err != nil {
		return nil, err
	}
	reply, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", discovered.JWKSURL, reply.Status)
	}
	var set struct{ Keys []json.RawMessage }
	if err := json.NewDecoder(reply.Body).Decode(&set); err != nil {
		return nil, fmt.Errorf("GET %s: %w", discovered.JWKSURL, err)
	}
	return signingKeys(set.Keys)
}

// signingKeys passes over keys of kinds that it cannot use, as RFC 7517 asks.
func signingKeys(set []json.RawMessage) (keys []crypto.PublicKey, err error) {
	for _, raw := range set {
		var k jose.JSONWebKey
		if k.UnmarshalJSON(raw) != nil || !k.IsPublic() || k.Use == "enc" {
			continue
		}
		if key, isRSA := k.Key.(*rsa.PublicKey); !isRSA || key.N.BitLen() <= maxRSABits {
			keys = append(keys, k.Key)
		}
	}
	if len(keys) == 0 || len(keys) > maxKeys {
		return nil, fmt.Errorf("the issuer has %d signing keys, and must have from 1 to %d", len(keys), maxKeys)
	}
	return keys, nil
}
