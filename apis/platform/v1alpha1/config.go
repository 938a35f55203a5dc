package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DefaultProviderConfig is the name of the only ProviderConfig.
const DefaultProviderConfig = "default"

// The kinds that the functions use where a cluster has them.
var (
	KnowledgeBase       = metav1.TypeMeta{APIVersion: "agents.ctxmesh.ai/v1beta1", Kind: "KnowledgeBase"}
	CiliumNetworkPolicy = metav1.TypeMeta{APIVersion: "cilium.io/v2", Kind: "CiliumNetworkPolicy"}
	HTTPRoute           = metav1.TypeMeta{APIVersion: "gateway.networking.k8s.io/v1", Kind: "HTTPRoute"}

	OptionalKinds = []metav1.TypeMeta{CiliumNetworkPolicy, HTTPRoute, KnowledgeBase}
)

// ProviderConfig says where the ledger is. There is one, named `default`, which
// the provider makes for the bundled Valkey if it is absent.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories={crossplane,provider,agentfold}
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="REASON",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="SECRET",type=string,JSONPath=".spec.secretRef.name"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'default'",message="metadata.name must be default: a control plane has one ledger"
type ProviderConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ProviderConfigSpec   `json:"spec"`
	Status ProviderConfigStatus `json:"status,omitempty"`
}

// ProviderConfigSpec is how to reach the ledger.
type ProviderConfigSpec struct {
	// A Secret with the ledger's `url`, credentials included, and for a private
	// certificate authority its `ca.crt`.
	SecretRef xpv2.SecretReference `json:"secretRef"`
	// Gives every gateway this same login, for a server that forbids ACL
	// commands. Whoever can read Secrets in any LanguageCluster's namespace can
	// then change every tenant's caps and spend.
	SharedLogin bool `json:"sharedLogin,omitempty"`
}

// ProviderConfigStatus says whether the ledger can be used, and what the cluster lacks.
type ProviderConfigStatus struct {
	xpv2.ConditionedStatus `json:",inline"`

	// Those of CiliumNetworkPolicy, HTTPRoute and KnowledgeBase that are not installed.
	AbsentKinds []string `json:"absentKinds,omitempty"`
}

// ProviderConfigList is a list of ProviderConfig objects.
//
// +kubebuilder:object:root=true
type ProviderConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ProviderConfig `json:"items"`
}
