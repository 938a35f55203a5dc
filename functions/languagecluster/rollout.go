package languagecluster

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/functions/internal/xr"
)

// rollout is fine once every pod of the Deployment is w's and is available, as
// for kubectl rollout status. Availability alone would hide a new pod that
// cannot start behind an old one that runs.
func rollout(deployment xr.Object, w workload) finding {
	if c := deployment.Condition("ReplicaFailure"); c.Status == metav1.ConditionTrue {
		return failed("PodsRefused", fmt.Sprintf("The Deployment %s cannot create a pod: %s", w.name, c.Message))
	}
	count := func(field string) int32 { return int32(deployment.Int("status", field)) }
	current := deployment.Exists() &&
		deployment.Int("status", "observedGeneration") >= deployment.Generation() &&
		deployment.String("spec", "template", "metadata", "annotations", names.AnnotationConfigHash) == w.configHash
	switch want := w.replicas(); {
	case current && count("replicas") == want && count("updatedReplicas") == want && count("availableReplicas") == want:
		return fine("Available")
	case current && deployment.Condition("Progressing").Reason == "ProgressDeadlineExceeded":
		return failed("RolloutStuck", fmt.Sprintf("The new pods of the Deployment %s do not become ready: see their events and logs.", w.name))
	}
	return rollingOut(w.name)
}

func rollingOut(name string) finding {
	return pending("RollingOut", fmt.Sprintf("Waiting for the pods of the Deployment %s.", name))
}
