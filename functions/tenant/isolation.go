package tenant

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/functions/internal/netpol"
	"github.com/agentfold/agentfold/functions/internal/xr"
)

// isolation denies a member's pods all traffic but what it lists.
func isolation(t *tenant, namespace string, peers []string, g gateways) *networkingv1.NetworkPolicy {
	trusted := []networkingv1.NetworkPolicyPeer{netpol.Tenants(append([]string{t.ID}, peers...)...)}
	if platform := t.settings.PlatformNamespaces; len(platform) > 0 {
		trusted = append(trusted, netpol.Namespaces(platform...))
	}
	egress := slices.Concat([]networkingv1.NetworkPolicyEgressRule{{To: trusted}}, t.settings.DNSEgress, t.settings.ExtraEgress)
	if len(g.serving) > 0 {
		gateway := netpol.Namespaces(g.serving...)
		gateway.PodSelector = netpol.Selector(names.LabelKind, names.KindGateway)
		egress = append(egress, networkingv1.NetworkPolicyEgressRule{
			To:    []networkingv1.NetworkPolicyPeer{gateway},
			Ports: netpol.TCP(names.GatewayPort),
		})
	}

	var pods metav1.LabelSelector
	if slices.Contains(g.fenced, namespace) {
		// Policies add up, so this one would open the gateway's other ports to the
		// tenant and its peers.
		pods.MatchExpressions = []metav1.LabelSelectorRequirement{
			{Key: names.LabelKind, Operator: metav1.LabelSelectorOpNotIn, Values: []string{names.KindGateway}},
		}
	}
	return &networkingv1.NetworkPolicy{
		TypeMeta:   xr.NetworkPolicy,
		ObjectMeta: t.meta(namespace, names.TenantIsolation),
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: pods,
			PolicyTypes: netpol.BothWays,
			Ingress:     append([]networkingv1.NetworkPolicyIngressRule{{From: trusted}}, t.settings.ExtraIngress...),
			Egress:      egress,
		},
	}
}
