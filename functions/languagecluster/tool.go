package languagecluster

import (
	"cmp"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/functions/internal/xr"
)

func composeTool(s *site) error {
	var spec langop.LanguageToolSpec
	if err := s.Composite().Decode(&spec, "spec"); err != nil {
		return err
	}
	inCluster := s.findCluster()
	status := s.composeMember(s.memberWorkload(names.KindTool, spec.Image, toolPort(s.Composite()), spec.Deployment), inCluster)
	status.Progress = s.progress()
	s.SetStatus(&status)
	return nil
}

// toolPort applies the schema's default, which a render does not do for
// required resources.
func toolPort(tool xr.Object) int32 { return cmp.Or(int32(tool.Int("spec", "port")), names.AgentPort) }
