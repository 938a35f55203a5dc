// Package reach works out who can reach whom from NetworkPolicies, by the rules
// that a CNI follows: policies add up, a pod that none selects is open, and a
// connection needs both the sender's egress and the receiver's ingress.
package reach

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// Network is a cluster's policies and its namespaces' labels.
type Network struct {
	Policies []networkingv1.NetworkPolicy
	// Namespaces need not list the name label, which every namespace has.
	Namespaces map[string]map[string]string
}

// End is a pod or, with no namespace, a host outside the cluster. Addresses are
// only compared, never dialled. An ipBlock matches a pod only if it has an IP.
type End struct {
	Namespace string
	Labels    map[string]string
	IP        string
}

// TCP reports whether from can connect to a TCP port of to.
func (n Network) TCP(from, to End, port int32) bool {
	return n.Allows(from, to, corev1.ProtocolTCP, port)
}

// Allows reports whether from can reach a port of to.
func (n Network) Allows(from, to End, protocol corev1.Protocol, port int32) bool {
	return n.permits(from, networkingv1.PolicyTypeEgress, to, protocol, port) &&
		n.permits(to, networkingv1.PolicyTypeIngress, from, protocol, port)
}

// permits applies the policies of one pod, in one direction.
func (n Network) permits(pod End, direction networkingv1.PolicyType, other End, protocol corev1.Protocol, port int32) bool {
	isolated := false
	for _, policy := range n.Policies {
		if policy.Namespace != pod.Namespace || !selects(&policy.Spec.PodSelector, pod.Labels) ||
			!slices.Contains(policy.Spec.PolicyTypes, direction) {
			continue
		}
		isolated = true
		for _, r := range rules(policy.Spec, direction) {
			if anyOrNone(r.To, func(peer networkingv1.NetworkPolicyPeer) bool { return n.matches(peer, policy.Namespace, other) }) &&
				anyOrNone(r.Ports, func(p networkingv1.NetworkPolicyPort) bool { return covers(p, protocol, port) }) {
				return true
			}
		}
	}
	return !isolated
}

// rules gives the rules of either direction one shape.
func rules(spec networkingv1.NetworkPolicySpec, direction networkingv1.PolicyType) []networkingv1.NetworkPolicyEgressRule {
	if direction == networkingv1.PolicyTypeEgress {
		return spec.Egress
	}
	var out []networkingv1.NetworkPolicyEgressRule
	for _, r := range spec.Ingress {
		out = append(out, networkingv1.NetworkPolicyEgressRule{To: r.From, Ports: r.Ports})
	}
	return out
}

// anyOrNone is how a rule reads a list: an empty one matches everything.
func anyOrNone[T any](items []T, match func(T) bool) bool {
	return len(items) == 0 || slices.ContainsFunc(items, match)
}

func (n Network) matches(peer networkingv1.NetworkPolicyPeer, home string, end End) bool {
	if block := peer.IPBlock; block != nil {
		within := func(cidr string) bool { return netip.MustParsePrefix(cidr).Contains(netip.MustParseAddr(end.IP)) }
		return end.IP != "" && within(block.CIDR) && !slices.ContainsFunc(block.Except, within)
	}
	if end.Namespace == "" || (peer.PodSelector != nil && !selects(peer.PodSelector, end.Labels)) {
		return false
	}
	if peer.NamespaceSelector == nil {
		return end.Namespace == home
	}
	return selects(peer.NamespaceSelector, labels.Merge(n.Namespaces[end.Namespace], labels.Set{corev1.LabelMetadataName: end.Namespace}))
}

func covers(p networkingv1.NetworkPolicyPort, protocol corev1.Protocol, port int32) bool {
	if ptr.Deref(p.Protocol, corev1.ProtocolTCP) != protocol {
		return false
	}
	return p.Port == nil || p.Port.IntVal <= port && port <= ptr.Deref(p.EndPort, p.Port.IntVal)
}

func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	s, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		panic(err) // The API server would have refused the policy.
	}
	return s.Matches(set)
}
