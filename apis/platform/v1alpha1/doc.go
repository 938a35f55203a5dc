// Package v1alpha1 defines what the functions ask of the provider. The
// functions decide; these objects carry the decisions out.
//
// +kubebuilder:object:generate=true
// +groupName=platform.agentfold.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "platform.agentfold.dev", Version: "v1alpha1"}

// AddToScheme registers this API's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&NamespaceMembership{}, &NamespaceMembershipList{},
		&Budget{}, &BudgetList{},
		&LedgerAccess{}, &LedgerAccessList{},
		&ProviderConfig{}, &ProviderConfigList{},
		&Consent{}, &ConsentList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
