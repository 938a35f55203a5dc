package languagecluster

import (
	corev1 "k8s.io/api/core/v1"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
)

// memberWorkload is the workload of the agent or tool being composed.
func (s *site) memberWorkload(kind, image string, port int32, spec langop.WorkloadSpec) workload {
	return workload{
		name: s.Composite().Name(), kind: kind, port: port, user: firstUser,
		containers: []corev1.Container{{
			Name:           "main",
			Image:          image,
			Command:        spec.Command,
			Args:           spec.Args,
			Ports:          []corev1.ContainerPort{{Name: "http", ContainerPort: port}},
			ReadinessProbe: spec.ReadinessProbe,
			LivenessProbe:  spec.LivenessProbe,
			Resources:      s.sized(spec.Resources),
		}},
		custom: spec.DeploymentSpec,
	}
}

// composeMember starts no pods outside a cluster, where nothing would fence
// them. Those that run already stay: deleting a cluster deletes nothing of the user's.
func (s *site) composeMember(w workload, inCluster finding) langop.WorkloadStatus {
	if !inCluster.ok() && !s.Slot(kindDeployment, s.namespace, w.name).Observed.Exists() {
		s.need("Available", inCluster)
		return langop.WorkloadStatus{}
	}
	state := s.composeWorkload(w, true)
	if !inCluster.ok() {
		state = inCluster
	}
	s.need("Available", state)
	return langop.WorkloadStatus{Endpoint: s.serviceURL(w.name, w.port)}
}
