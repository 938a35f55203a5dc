// Package v1alpha1 defines LanguageCluster and the kinds that live in one.
//
// +kubebuilder:object:generate=true
// +groupName=langop.io
// +versionName=v1alpha1
package v1alpha1

import "k8s.io/apimachinery/pkg/runtime/schema"

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "langop.io", Version: "v1alpha1"}

// The kinds of this package.
const (
	LanguageClusterKind      = "LanguageCluster"
	LanguageClusterClaimKind = "LanguageClusterClaim"
	LanguageModelKind        = "LanguageModel"
	LanguageAgentKind        = "LanguageAgent"
	LanguageToolKind         = "LanguageTool"
	LanguagePersonaKind      = "LanguagePersona"
)
