package languagecluster

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/functions/internal/xr"
	"github.com/agentfold/agentfold/functions/languagecluster/secrets"
)

func (s *site) callback(agent string) string { return s.externalURL(agent) + "/oauth2/callback" }

// composeProxy puts oauth2-proxy before an agent, and returns it as a peer. It
// has its own pod: as a sidecar, its way out to the issuer would be the agent's too.
func (s *site) composeProxy(agent workload) (peer, finding) {
	login, name := s.cluster.Login, names.Login(agent.name)
	cookie := s.composeGenerated(name, "")
	client, clientErr := s.readSecrets(login.ClientSecret.Name).ReadToken(login.ClientSecret)

	proxy := workload{
		name: name, kind: names.KindLogin, port: names.LoginPort, user: nobody,
		containers: []corev1.Container{{
			Name:  "oauth2-proxy",
			Image: s.settings.Images.OAuth2Proxy,
			Args:  s.proxyArgs(agent.name),
			Env: []corev1.EnvVar{
				secrets.EnvVar("OAUTH2_PROXY_CLIENT_SECRET", client.Secret, client.Key),
				secrets.EnvVar("OAUTH2_PROXY_COOKIE_SECRET", cookie.Secret, cookie.Key),
			},
			Ports:           []corev1.ContainerPort{{Name: "http", ContainerPort: names.LoginPort}},
			ReadinessProbe:  httpProbe("/ping", names.LoginPort, 2),
			Resources:       s.settings.Resources.Login,
			SecurityContext: readOnly(),
		}},
		configHash: secrets.Digest(nil, []secrets.Value{cookie, client}),
	}
	state := s.composeWorkload(proxy, true)
	if clientErr != nil {
		state = pending("ClientSecretUnusable", "The cluster's login is not ready: "+clientErr.Error())
	}

	t := s.translator()
	egress := slices.Concat(s.settings.DNSEgress, to(names.AgentPort, podsOf(agent)), login.dexEgress())
	if !login.Dex {
		egress = append(egress, t.Outbound(login.externalEndpoints())...)
	}
	s.composePolicy(name, *podsOf(proxy).PodSelector, from(names.LoginPort, s.ingressController()...), egress)
	if len(t.Problems) > 0 {
		state = failed("IssuerUnreachable", xr.Listing(t.Problems, "Nobody can log in until the issuer can be reached."))
	}
	return podsOf(proxy), state
}

func (s *site) proxyArgs(agent string) []string {
	login := s.cluster.Login
	args := []string{
		fmt.Sprintf("--http-address=:%d", names.LoginPort),
		"--upstream=" + s.serviceURL(agent, names.AgentPort),
		"--provider=oidc",
		"--oidc-issuer-url=" + literal(login.Issuer),
		"--client-id=" + literal(login.ClientID),
		"--redirect-url=" + s.callback(agent),
		"--email-domain=" + login.EmailDomain,
		"--code-challenge-method=S256",
		"--insecure-oidc-skip-nonce=false",
		"--skip-provider-button=true",
		// The default has the issuer ask for consent at every login.
		"--approval-prompt=auto",
		fmt.Sprintf("--cookie-secure=%t", !s.cluster.PlainHTTP),
		"--cookie-samesite=lax",
		// The cookie passes through the agent, so it holds no tokens.
		"--session-cookie-minimal=true",
		"--cookie-expire=12h",
		"--silence-ping-logging=true",
		"--upstream-timeout=10m",
	}
	if !login.Dex {
		return args
	}
	// Only the browser needs Dex's public address, which pods often cannot reach.
	inside := s.serviceURL(names.Dex, names.DexPort)
	return append(args,
		"--skip-oidc-discovery=true",
		"--login-url="+login.Issuer+"/auth",
		"--redeem-url="+inside+"/token",
		"--oidc-jwks-url="+inside+"/keys",
	)
}

func podsOf(w workload) peer {
	return peer{PodSelector: &metav1.LabelSelector{MatchLabels: w.selector()}}
}
