package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AgentNetworkPolicies lists traffic to allow, in the shape of a NetworkPolicy.
type AgentNetworkPolicies struct {
	// Who else may reach the agents.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Ingress []NetworkIngressRule `json:"ingress,omitempty"`

	// What else the agents and tools may reach.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Egress []NetworkEgressRule `json:"egress,omitempty"`
}

// NetworkIngressRule admits its peers on its ports.
type NetworkIngressRule struct {
	// The sources. Omitted means any.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.all(p, !has(p.dns))",message="dns works only in egress rules: name the source by cidr or by labels"
	// +optional
	From []NetworkPeer `json:"from,omitempty"`

	// The agents' ports. Omitted means all.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Ports []NetworkPort `json:"ports,omitempty"`
}

// NetworkEgressRule opens its peers on its ports.
type NetworkEgressRule struct {
	// The destinations. Omitted means any.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	To []NetworkPeer `json:"to,omitempty"`

	// The destinations' ports. Omitted means all.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Ports []NetworkPort `json:"ports,omitempty"`
}

// NetworkPeer is one end of a connection. A pod must match all of group, service, namespaceSelector
// and podSelector that are given; cidr and dns add addresses beside those pods.
//
// +kubebuilder:validation:MinProperties=1
type NetworkPeer struct {
	// Pods with this value of the label langop.io/group.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$`
	// +optional
	Group string `json:"group,omitempty"`

	// A block of addresses, such as 10.0.0.0/8.
	// +kubebuilder:validation:MaxLength=43
	// +kubebuilder:validation:XValidation:rule="isCIDR(self) && cidr(self) == cidr(self).masked()",message="must be a CIDR block with no host bits set, such as 10.0.0.0/8; write one address as 10.0.0.1/32"
	// +optional
	CIDR string `json:"cidr,omitempty"`

	// DNS names, in which * stands for part or all of one label, as in *.googleapis.com. Egress only; needs Cilium.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[-a-zA-Z0-9_*]+(\.[-a-zA-Z0-9_*]+)*\.?$`
	// +optional
	DNS []string `json:"dns,omitempty"`

	// The pods behind a Service.
	// +optional
	Service *ServiceReference `json:"service,omitempty"`

	// Namespaces with these labels, in place of the cluster's own.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// Pods with these labels.
	// +optional
	PodSelector *metav1.LabelSelector `json:"podSelector,omitempty"`
}

// ServiceReference names a Service.
type ServiceReference struct {
	// The Service's name.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// The Service's namespace. Defaults to the cluster's.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// NetworkPort is a port and its protocol.
type NetworkPort struct {
	// The port. Towards a service peer, one of the Service's ports stands for its target port.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`

	// The protocol.
	// +kubebuilder:validation:Enum=TCP;UDP;SCTP
	// +kubebuilder:default=TCP
	// +optional
	Protocol corev1.Protocol `json:"protocol,omitempty"`
}
