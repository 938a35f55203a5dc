package v1alpha1

// Phase sums up an object's conditions in a word.
// +kubebuilder:validation:Enum=Pending;Ready;Failed
type Phase string

// The phases.
const (
	// PhasePending will pass without an edit to the object.
	PhasePending Phase = "Pending"
	// PhaseReady means that the object is in service.
	PhaseReady Phase = "Ready"
	// PhaseFailed lasts until someone acts on the status message.
	PhaseFailed Phase = "Failed"
)

// Progress is the part of the status that every kind has.
type Progress struct {
	// The metadata.generation that this status reflects.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Ready; Pending while waiting for something; or Failed until someone acts on the message.
	// +optional
	Phase Phase `json:"phase,omitempty"`

	// Why the phase is not Ready.
	// +optional
	Message string `json:"message,omitempty"`
}

// Reference names another object in the same namespace.
type Reference struct {
	// The object's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
}

// SecretReference names one value of a Secret in the same namespace.
type SecretReference struct {
	// The Secret's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`

	// The key that holds the value.
	// +kubebuilder:default=api-key
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	// +optional
	Key string `json:"key,omitempty"`
}

// KeyOrDefault returns the key, whether or not the schema's default was applied.
func (r SecretReference) KeyOrDefault() string {
	if r.Key == "" {
		return "api-key"
	}
	return r.Key
}
