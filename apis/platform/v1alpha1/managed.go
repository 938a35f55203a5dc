package v1alpha1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// FullyManaged answers what crossplane-runtime asks of a managed resource about
// options that these kinds do not have: only the functions make them, and none
// is ever just observed or has connection details.
//
// +kubebuilder:object:generate=false
type FullyManaged struct{}

// GetManagementPolicies implements resource.Manageable.
func (FullyManaged) GetManagementPolicies() xpv2.ManagementPolicies { return nil }

// SetManagementPolicies implements resource.Manageable.
func (FullyManaged) SetManagementPolicies(xpv2.ManagementPolicies) {}

// GetWriteConnectionSecretToReference implements resource.ConnectionSecretWriterTo.
func (FullyManaged) GetWriteConnectionSecretToReference() *xpv2.SecretReference { return nil }

// SetWriteConnectionSecretToReference implements resource.ConnectionSecretWriterTo.
func (FullyManaged) SetWriteConnectionSecretToReference(*xpv2.SecretReference) {}

// GetCondition implements resource.Conditioned.
func (m *NamespaceMembership) GetCondition(t xpv2.ConditionType) xpv2.Condition {
	return m.Status.GetCondition(t)
}

// SetConditions implements resource.Conditioned.
func (m *NamespaceMembership) SetConditions(c ...xpv2.Condition) { m.Status.SetConditions(c...) }

// GetCondition implements resource.Conditioned.
func (b *Budget) GetCondition(t xpv2.ConditionType) xpv2.Condition { return b.Status.GetCondition(t) }

// SetConditions implements resource.Conditioned.
func (b *Budget) SetConditions(c ...xpv2.Condition) { b.Status.SetConditions(c...) }

// GetCondition implements resource.Conditioned.
func (a *LedgerAccess) GetCondition(t xpv2.ConditionType) xpv2.Condition {
	return a.Status.GetCondition(t)
}

// SetConditions implements resource.Conditioned.
func (a *LedgerAccess) SetConditions(c ...xpv2.Condition) { a.Status.SetConditions(c...) }
