package languagecluster

import (
	"maps"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/apis/names"
)

// composePersona composes a ConfigMap for agents to mount, so that an edit
// reaches them without a restart.
func composePersona(s *site) error {
	var spec langop.LanguagePersonaSpec
	if err := s.Composite().Decode(&spec, "spec"); err != nil {
		return err
	}
	files := map[string]string{"systemPrompt": spec.SystemPrompt, "tone": spec.Tone, "personality": spec.Personality, "expertise": spec.Expertise}
	maps.DeleteFunc(files, func(_, text string) bool { return text == "" })
	s.composeConfig(names.Persona(s.Composite().Name()), files)
	s.SetStatus(&langop.LanguagePersonaStatus{Progress: s.progress()})
	return nil
}
