package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
)

func TestClusterCapacity(t *testing.T) {
	t.Parallel()
	const name = "capacity"
	applyCluster(t, name, `capacity: {maxAgents: 1, maxModels: 1, maxTools: 1, maxPersonas: 1, maxCPU: 8, maxMemory: 16Gi}`)
	waitFor(t, name, "langop-quota", func(q *corev1.ResourceQuota) error {
		if len(q.Status.Used) != len(q.Spec.Hard) {
			return fmt.Errorf("the quota controller has counted only %v", q.Status.Used)
		}
		return nil
	})
	wantRefused := func(manifest, resource string) {
		t.Helper()
		if err := fmt.Sprint(tryApply(t, manifest)); !strings.Contains(err, "exceeded quota: langop-quota, requested: "+resource) {
			t.Errorf("past the cap on %s, got %s", resource, err)
		}
	}

	for kind, spec := range map[string]string{
		"Agent": "image: a, deployment: {replicas: 2}", "Model": "provider: openai, modelName: m", "Tool": "image: t", "Persona": "tone: dry",
	} {
		lower := strings.ToLower(kind)
		apply(t, languageManifest(kind, name, lower, spec))
		wantRefused(languageManifest(kind, name, "another", spec), "count/language"+lower+"s.langop.io")
	}
	waitReady(t, langop.LanguageAgentKind, name, "agent")
	waitFor(t, "", name, func(c *langop.LanguageCluster) error {
		const want = "1 1 1 1 1 1Gi"
		if u := c.Status.Capacity; u == nil || fmt.Sprint(u.AgentCount, u.ModelCount, u.ToolCount, u.PersonaCount, &u.TotalCPULimits, &u.TotalMemoryLimits) != want {
			return fmt.Errorf("status.capacity is %+v, want %s", u, want)
		}
		return nil
	})

	pod := func(podName, limits string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: %s}, spec: {containers: [{name: c, image: c, resources: {limits: {%s}}}]}}`, podName, name, limits)
	}
	apply(t, pod("unsized", ""))
	wantRefused(pod("hungry", "cpu: 8"), "limits.cpu")
	wantRefused(pod("large", "memory: 16Gi"), "limits.memory")

	applyCluster(t, name, `capacity: {maxCPU: 1}`)
	waitReason(t, "Cluster", "", name, "CapacityReady", "TooSmall")

	applyCluster(t, name, "")
	waitGone[corev1.ResourceQuota](t, name, "langop-quota")
	waitGone[corev1.LimitRange](t, name, "langop-defaults")
	eventually(t, func() error { return tryApply(t, languageManifest("Persona", name, "another", "tone: dry")) })
}
