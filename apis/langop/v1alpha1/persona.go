package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// LanguagePersona is text that agents share. Each field becomes a file of its name in /etc/agent/persona.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Namespaced,shortName=lpersona,categories=langop
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Tone",type=string,JSONPath=`.spec.tone`
type LanguagePersona struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec LanguagePersonaSpec `json:"spec"`
	// +optional
	Status LanguagePersonaStatus `json:"status,omitzero"`
}

// LanguagePersonaSpec is a persona's text.
//
// +kubebuilder:validation:XValidation:rule="has(self.systemPrompt) || has(self.tone) || has(self.personality) || has(self.expertise)",message="set at least one of systemPrompt, tone, personality and expertise"
type LanguagePersonaSpec struct {
	// The system prompt.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	SystemPrompt string `json:"systemPrompt,omitempty"`

	// How the agent speaks, such as "brief and formal".
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Tone string `json:"tone,omitempty"`

	// How the agent behaves.
	// +kubebuilder:validation:MaxLength=16384
	// +optional
	Personality string `json:"personality,omitempty"`

	// What the agent knows.
	// +kubebuilder:validation:MaxLength=16384
	// +optional
	Expertise string `json:"expertise,omitempty"`
}

// LanguagePersonaStatus is the observed state of a LanguagePersona.
type LanguagePersonaStatus struct {
	Progress `json:",inline"`
}
