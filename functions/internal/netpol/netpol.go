// Package netpol builds the parts of NetworkPolicies that both functions need.
package netpol

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/agentfold/agentfold/apis/names"
)

// BothWays makes a policy deny, in each direction, what it does not allow.
var BothWays = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress}

// Selector selects by a label that has one of the values. Give at least one.
func Selector(label string, values ...string) *metav1.LabelSelector {
	if len(values) == 1 {
		return &metav1.LabelSelector{MatchLabels: map[string]string{label: values[0]}}
	}
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: label, Operator: metav1.LabelSelectorOpIn, Values: values},
	}}
}

// Namespaces is every pod of these namespaces, by the label that Kubernetes
// sets and nobody can change.
func Namespaces(namespaces ...string) networkingv1.NetworkPolicyPeer {
	return networkingv1.NetworkPolicyPeer{NamespaceSelector: Selector(corev1.LabelMetadataName, namespaces...)}
}

// Tenants is every pod of these tenants.
func Tenants(ids ...string) networkingv1.NetworkPolicyPeer {
	return networkingv1.NetworkPolicyPeer{NamespaceSelector: Selector(names.LabelTenant, ids...)}
}

// TCP is these TCP ports.
func TCP(ports ...int32) []networkingv1.NetworkPolicyPort {
	out := make([]networkingv1.NetworkPolicyPort, len(ports))
	for i, port := range ports {
		out[i] = networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(port))}
	}
	return out
}
