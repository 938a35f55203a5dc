package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Role is the part that a membership's owner plays in a namespace.
//
// +kubebuilder:validation:Enum=Tenant;LanguageCluster
type Role string

// Roles.
const (
	RoleTenant          Role = "Tenant"
	RoleLanguageCluster Role = "LanguageCluster"
)

// AnnotationCreatedBy is on a namespace, and names the owner of the membership that
// created it. No other membership deletes it.
const AnnotationCreatedBy = "agentfold.dev/created-by"

// MembershipName names the one membership that a namespace can have in a role,
// so that the API server itself settles a race for it.
func MembershipName(namespace string, role Role) string {
	if role == RoleTenant {
		return namespace + ".tenant"
	}
	return namespace + ".cluster"
}

// NamespaceMembership labels a namespace for a Tenant or a LanguageCluster
// without owning it, so the namespace outlives both.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories={crossplane,managed,agentfold}
// +kubebuilder:printcolumn:name="OWNER",type=string,JSONPath=".spec.forProvider.owner"
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="self.metadata.name == self.spec.forProvider.__namespace__ + (self.spec.forProvider.role == 'Tenant' ? '.tenant' : '.cluster')",message="metadata.name must be <namespace>.tenant or <namespace>.cluster, after the role"
type NamespaceMembership struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	FullyManaged      `json:",inline"`

	Spec   NamespaceMembershipSpec   `json:"spec"`
	Status NamespaceMembershipStatus `json:"status,omitempty"`
}

// NamespaceMembershipSpec is the desired membership.
type NamespaceMembershipSpec struct {
	// The membership to keep.
	ForProvider MembershipParameters `json:"forProvider"`
}

// MembershipParameters tie a namespace to its owner.
type MembershipParameters struct {
	// The namespace to label.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// Which label to set.
	Role Role `json:"role"`

	// The id of the Tenant or LanguageCluster, which is the label's value.
	// +kubebuilder:validation:MaxLength=63
	Owner string `json:"owner"`

	// Whether to create the namespace where it is absent.
	CreateNamespace bool `json:"createNamespace,omitempty"`

	// Whether to delete the namespace with the membership. One that Agentfold
	// did not create is never deleted.
	DeleteNamespace bool `json:"deleteNamespace,omitempty"`
}

// NamespaceMembershipStatus is the observed membership.
type NamespaceMembershipStatus struct {
	xpv2.ConditionedStatus `json:",inline"`
}

// NamespaceMembershipList is a list of NamespaceMembership objects.
//
// +kubebuilder:object:root=true
type NamespaceMembershipList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NamespaceMembership `json:"items"`
}
