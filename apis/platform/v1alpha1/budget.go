package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Period says when a budget starts afresh, in UTC.
//
// +kubebuilder:validation:Enum=Total;Monthly;Weekly;Daily
type Period string

// PeriodTotal is the period that never ends.
const PeriodTotal Period = "Total"

// Budget is the ledger account of the same name. Deleting it closes the
// account to calls and keeps its spend.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories={crossplane,managed,agentfold}
// +kubebuilder:printcolumn:name="SPENT",type=string,JSONPath=".status.atProvider.spentUSD"
// +kubebuilder:printcolumn:name="BUDGET",type=string,JSONPath=".spec.forProvider.budgetUSD"
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type Budget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	FullyManaged      `json:",inline"`

	Spec   BudgetSpec   `json:"spec"`
	Status BudgetStatus `json:"status,omitempty"`
}

// BudgetSpec is the desired account.
type BudgetSpec struct {
	// The account's settings.
	ForProvider BudgetParameters `json:"forProvider"`
}

// BudgetParameters are an account's caps, keys and login.
type BudgetParameters struct {
	// The most to spend in a period, in decimal dollars. Omit it for no cap.
	BudgetUSD string `json:"budgetUSD,omitempty"`

	// When the budget starts afresh. Omitted, it never does.
	Period Period `json:"period,omitempty"`

	// Calls a minute. Zero is no cap.
	RPM int32 `json:"rpm,omitempty"`

	// Calls in flight at once. Zero is no cap.
	MaxConcurrent int32 `json:"maxConcurrent,omitempty"`

	// The only models that may be called. Omit it to allow all.
	AllowedModels []string `json:"allowedModels,omitempty"`

	// The keys that charge this account.
	Keys []Key `json:"keys,omitempty"`

	// The corpus size and its hard cap. Omit it for no cap.
	Corpus *Corpus `json:"corpus,omitempty"`

	// How end users log in. Omitted, they cannot.
	Login *Login `json:"login,omitempty"`
}

// Key identifies an API key without revealing it.
type Key struct {
	// The namespace that holds the key, which its spend is booked to.
	Namespace string `json:"namespace"`

	// The key's SHA-256, in hex.
	SHA256 string `json:"sha256"`
}

// Corpus is the size of a tenant's KnowledgeBases.
type Corpus struct {
	// The present size.
	Bytes int64 `json:"bytes"`

	// The size that no upload may pass.
	HardCapBytes int64 `json:"hardCapBytes"`
}

// Login is a tenant's end-user OIDC provider.
type Login struct {
	// The issuer URL.
	Issuer string `json:"issuer"`

	// The audience of end users' tokens.
	ClientID string `json:"clientId"`

	// Scopes besides `openid`.
	Scopes []string `json:"scopes,omitempty"`

	// The only hosts where end users may log in. Omit it to allow any.
	AllowedHosts []string `json:"allowedHosts,omitempty"`
}

// BudgetStatus is the observed account.
type BudgetStatus struct {
	xpv2.ConditionedStatus `json:",inline"`

	// What the ledger holds.
	AtProvider BudgetObservation `json:"atProvider,omitempty"`
}

// BudgetObservation is an account's spend.
type BudgetObservation struct {
	// Spend in the current period, in decimal dollars.
	SpentUSD string `json:"spentUSD,omitempty"`

	// Whether the budget is used up: nothing is left, or the last call was
	// refused for want of it.
	Exhausted bool `json:"exhausted,omitempty"`
	// The balance that is put back if the ledger loses it.
	LastKnown *Balance `json:"lastKnown,omitempty"`
}

// Balance is an account's spend on one day, in decimal dollars.
type Balance struct {
	// The day, in UTC.
	Day string `json:"day"`
	// All that was ever charged, before credits.
	ChargedUSD string `json:"chargedUSD"`
	// Spend since the account began.
	TotalUSD string `json:"totalUSD"`
	// Spend in the day's month.
	MonthlyUSD string `json:"monthlyUSD"`
	// Spend in the day's week.
	WeeklyUSD string `json:"weeklyUSD"`
	// Spend on the day.
	DailyUSD string `json:"dailyUSD"`
}

// BudgetList is a list of Budget objects.
//
// +kubebuilder:object:root=true
type BudgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Budget `json:"items"`
}
