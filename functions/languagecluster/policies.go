package languagecluster

import (
	"net/url"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/functions/internal/netpol"
	"github.com/agentfold/agentfold/functions/internal/xr"
	"github.com/agentfold/agentfold/functions/languagecluster/dex"
	"github.com/agentfold/agentfold/functions/languagecluster/network"
)

type (
	peer        = networkingv1.NetworkPolicyPeer
	ingressRule = networkingv1.NetworkPolicyIngressRule
	egressRule  = networkingv1.NetworkPolicyEgressRule
)

// composePolicies fences every kind of pod in the cluster, in both directions.
// dexConfig is nil if there is no Dex.
func (c *cluster) composePolicies(serving serving, m models, dexConfig *dex.Config) {
	t := c.translator()
	c.composeMemberPolicies(t)
	c.composeGatewayPolicy(t, serving, m)
	if dexConfig != nil {
		egress := c.settings.DNSEgress
		if dexConfig.Connectors > 0 {
			egress = slices.Concat(egress, t.Outbound(dexConfig.Endpoints))
		}
		callers := append(c.ingressController(), ofKind(names.KindLogin, names.KindGateway))
		c.composePolicy(names.Dex, selectKind(names.KindDex), from(names.DexPort, callers...), egress)
	}

	state := fine("Enforced")
	if len(t.Problems) > 0 {
		state = failed("PeersLeftOut", xr.Listing(t.Problems, "That traffic stays blocked; the other rules apply."))
	}
	c.note("NetworkPolicyReady", state)
}

// composeMemberPolicies gives tools the agents' egress rules and no more, or an
// agent could leave the fence through one.
func (c *cluster) composeMemberPolicies(t *network.Translator) {
	agents, tools := ofKind(names.KindAgent), ofKind(names.KindTool)
	ingress := t.Ingress(c.spec.NetworkPolicies.Ingress)
	egress, named := t.Egress(c.spec.NetworkPolicies.Egress)
	shared := slices.Concat(c.settings.DNSEgress, c.settings.ExtraEgress, egress)

	c.composePolicy(names.AgentsPolicy, *agents.PodSelector,
		slices.Concat(from(names.AgentPort, agents), ingress),
		slices.Concat(to(names.GatewayPort, ofKind(names.KindGateway)), to(names.AgentPort, agents), []egressRule{{To: []peer{tools}}}, shared))
	c.composePolicy(names.ToolsPolicy, *tools.PodSelector, []ingressRule{{From: []peer{agents}}}, shared)
	if len(named) > 0 {
		c.Compose(network.Cilium(c.meta(names.AgentsPolicy), *agents.PodSelector, c.settings.DNSEgress, named))
		c.Compose(network.Cilium(c.meta(names.ToolsPolicy), *tools.PodSelector, c.settings.DNSEgress, named))
	}
}

func (c *cluster) composeGatewayPolicy(t *network.Translator, serving serving, m models) {
	callers := []peer{{PodSelector: &metav1.LabelSelector{}}}
	if len(serving.tenants) > 0 {
		callers = append(callers, netpol.Tenants(serving.tenants...))
	}
	if trusted := slices.Concat(c.settings.PlatformNamespaces, c.settings.GatewayCallerNamespaces); len(trusted) > 0 {
		callers = append(callers, netpol.Namespaces(trusted...))
	}
	if c.gatewayExposed() {
		callers = append(callers, c.ingressController()...)
	}
	ingress := from(names.GatewayPort, callers...)
	if monitoring := c.settings.MonitoringNamespace; monitoring != "" {
		ingress = append(ingress, from(names.GatewayAdminPort, netpol.Namespaces(monitoring))...)
	}

	egress := slices.Concat(c.settings.DNSEgress, c.settings.LedgerEgress)
	if !serving.unwelcome {
		var endpoints []*url.URL
		for _, model := range m.served {
			if model.Endpoint != nil {
				endpoints = append(endpoints, model.Endpoint)
			}
		}
		if login := c.cluster.Login; login != nil && c.spec.Gateway.AcceptTokens {
			endpoints = append(endpoints, login.externalEndpoints()...)
			egress = append(egress, login.dexEgress()...)
		}
		if c.settings.AllowPrivateIssuers {
			endpoints = append(endpoints, serving.issuers...)
		} else {
			egress = append(egress, t.Public(serving.issuers)...)
		}
		egress = slices.Concat(egress, c.settings.GatewayEgress, t.Outbound(endpoints))
	}
	c.composePolicy(names.Gateway, selectKind(names.KindGateway), ingress, egress)
}

func (s *site) composePolicy(name string, pods metav1.LabelSelector, ingress []ingressRule, egress []egressRule) {
	s.Compose(&networkingv1.NetworkPolicy{TypeMeta: xr.NetworkPolicy, ObjectMeta: s.meta(name), Spec: networkingv1.NetworkPolicySpec{
		PodSelector: pods, PolicyTypes: netpol.BothWays, Ingress: ingress, Egress: egress,
	}})
}

// ingressController is no peer at all if the platform names none.
func (s *site) ingressController() []peer {
	if s.settings.IngressControllerNamespace == "" {
		return nil
	}
	return []peer{netpol.Namespaces(s.settings.IngressControllerNamespace)}
}

func selectKind(kinds ...string) metav1.LabelSelector {
	return *netpol.Selector(names.LabelKind, kinds...)
}

func ofKind(kinds ...string) peer { return peer{PodSelector: new(selectKind(kinds...))} }

// from is no rule at all for no peers, as a rule without peers admits everyone.
func from(port int32, peers ...peer) []ingressRule {
	if len(peers) == 0 {
		return nil
	}
	return []ingressRule{{From: peers, Ports: netpol.TCP(port)}}
}

func to(port int32, destination peer) []egressRule {
	return []egressRule{{To: []peer{destination}, Ports: netpol.TCP(port)}}
}
