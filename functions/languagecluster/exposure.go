package languagecluster

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/apis/names"
	platform "github.com/agentfold/agentfold/apis/platform/v1alpha1"
)

var issuerAnnotations = map[string]string{"ClusterIssuer": "cert-manager.io/cluster-issuer", "Issuer": "cert-manager.io/issuer"}

var notExposed = fine("NotExposed")

func (c *cluster) gatewayExposed() bool { return c.spec.Ingress.Enabled && c.cluster.Domain != "" }

func (c *cluster) composeExposure() {
	state := notExposed
	if login := c.cluster.Login; login != nil && login.Dex && c.cluster.Domain != "" {
		state = c.expose(names.Dex, names.Dex, names.DexPort)
	}
	if c.gatewayExposed() {
		state = worst(c.expose(names.Gateway, names.Gateway, names.GatewayPort), state)
		c.status.ExternalEndpoint = c.externalURL(names.Gateway)
	}
	c.note("ExposureReady", state)

	unused := ""
	if state == notExposed && c.spec.Ingress != (langop.IngressSpec{}) && !c.spec.Ingress.Enabled {
		unused = "spec.ingress has settings, but the gateway stays inside the cluster until spec.ingress.enabled is true."
	}
	c.Trouble("IngressNotEnabled", "NotEnabled", unused)
}

func (s *site) host(name string) string { return name + "." + s.cluster.Domain }

func (s *site) externalURL(name string) string {
	if s.cluster.PlainHTTP {
		return "http://" + s.host(name)
	}
	return "https://" + s.host(name)
}

// expose routes <name>.<domain> to a Service.
func (s *site) expose(name, service string, port int32) finding {
	if s.settings.ParentGateway.Name != "" {
		return s.composeRoute(name, service, port)
	}
	ingress := &networkingv1.Ingress{TypeMeta: kindIngress, ObjectMeta: s.meta(name), Spec: networkingv1.IngressSpec{
		Rules: []networkingv1.IngressRule{{Host: s.host(name), IngressRuleValue: networkingv1.IngressRuleValue{
			HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
				Path:     "/",
				PathType: new(networkingv1.PathTypePrefix),
				Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
					Name: service, Port: networkingv1.ServiceBackendPort{Number: port},
				}},
			}}},
		}}},
	}}
	if class := cmp.Or(s.cluster.IngressClassName, s.settings.IngressClassName); class != "" {
		ingress.Spec.IngressClassName = &class
	}
	s.Compose(ingress)
	if s.cluster.PlainHTTP {
		return fine("Exposed")
	}

	// The Ingress asks for TLS even with no certificate in sight, so that it
	// fails closed and works from the moment that the Secret appears.
	secret := cmp.Or(s.cluster.TLSSecretName, names.TLSSecret(name))
	ingress.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{s.host(name)}, SecretName: secret}}
	issuer := s.settings.CertificateIssuer
	issued := s.cluster.TLSSecretName == "" && issuer.Name != ""
	if issued {
		ingress.Annotations = map[string]string{issuerAnnotations[issuer.Kind]: issuer.Name}
	}
	return s.certificate(secret, s.host(name), issued)
}

func (s *site) certificate(name, host string, issued bool) finding {
	secret := s.readSecrets(name).ByName[name]
	switch {
	case secret == nil && s.Offline() && (issued || s.cluster.TLSSecretName != ""):
		return fine("Exposed")
	case secret == nil && issued:
		return pending("AwaitingCertificate", fmt.Sprintf("Waiting for cert-manager to write the Secret %s for %s.", name, host))
	case secret == nil:
		return failed("NoCertificate", fmt.Sprintf("%s has no certificate, and is not served without TLS: create the TLS Secret %s, "+
			"or have the platform set certificateIssuer.", host, name))
	}
	if block, _ := pem.Decode(secret.Data[corev1.TLSCertKey]); block != nil {
		if leaf, err := x509.ParseCertificate(block.Bytes); err == nil && leaf.VerifyHostname(host) != nil {
			return failed("WrongCertificate", fmt.Sprintf("The certificate in the Secret %s is not for %s: use one for *.%s.", name, host, s.cluster.Domain))
		}
	}
	return fine("Exposed")
}

func (s *site) composeRoute(name, service string, port int32) finding {
	if !s.Installed(platform.HTTPRoute) {
		return failed("NoGatewayAPI", "The platform names a parentGateway, but HTTPRoute is not installed: install the Gateway API.")
	}
	// A route that named no listener would attach to the plain one as well.
	parent := s.settings.ParentGateway
	ref := gatewayv1.ParentReference{Name: gatewayv1.ObjectName(parent.Name), SectionName: new(gatewayv1.SectionName(parent.HTTPSListener))}
	if s.cluster.PlainHTTP {
		ref.SectionName = new(gatewayv1.SectionName(parent.HTTPListener))
	}
	if parent.Namespace != "" {
		ref.Namespace = new(gatewayv1.Namespace(parent.Namespace))
	}
	backend := gatewayv1.BackendObjectReference{Name: gatewayv1.ObjectName(service), Port: &port}
	slot := s.Compose(&gatewayv1.HTTPRoute{TypeMeta: platform.HTTPRoute, ObjectMeta: s.meta(name), Spec: gatewayv1.HTTPRouteSpec{
		CommonRouteSpec: gatewayv1.CommonRouteSpec{ParentRefs: []gatewayv1.ParentReference{ref}},
		Hostnames:       []gatewayv1.Hostname{gatewayv1.Hostname(s.host(name))},
		Rules: []gatewayv1.HTTPRouteRule{{
			BackendRefs: []gatewayv1.HTTPBackendRef{{BackendRef: gatewayv1.BackendRef{BackendObjectReference: backend}}},
			// Envoy's default of 15 s would cut most model calls short.
			Timeouts: &gatewayv1.HTTPRouteTimeouts{Request: new(gatewayv1.Duration("0s"))},
		}},
	}})

	var status gatewayv1.RouteStatus
	_ = slot.Observed.Decode(&status, "status") // A route with no readable status has not been refused.
	for _, p := range status.Parents {
		if meta.IsStatusConditionFalse(p.Conditions, string(gatewayv1.RouteConditionAccepted)) {
			why := meta.FindStatusCondition(p.Conditions, string(gatewayv1.RouteConditionAccepted)).Message
			return failed("RouteRefused", fmt.Sprintf("The Gateway %s refuses the route for %s: %s", parent.Name, s.host(name), why))
		}
	}
	if s.cluster.TLSSecretName != "" || s.cluster.IngressClassName != "" {
		return failed("SettingUnused", fmt.Sprintf("%s is served by the platform's Gateway, with that Gateway's certificate: "+
			"remove ingress.className and ingress.tls.secretName.", s.host(name)))
	}
	return fine("Exposed")
}
