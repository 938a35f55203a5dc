package tenant

import (
	"maps"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/functions/internal/xr"
)

// env holds what admission gives agent pods, and what it needs to know about the
// corpus. A cap that is not set has no entry.
func env(t *tenant, namespace, endpoint string, c corpus) *corev1.ConfigMap {
	data := map[string]string{
		names.EnvTenantID:            t.ID,
		names.EnvTenantBudgetUSD:     string(t.model.BudgetUSD),
		names.EnvTenantRPM:           rate(t.model.RPM),
		names.EnvTenantMaxConcurrent: rate(t.model.MaxConcurrent),
		names.EnvModelEndpoint:       endpoint,
	}
	maps.DeleteFunc(data, func(_, value string) bool { return value == "" })
	if c.full {
		data[names.EnvCorpusFull] = "true"
	}
	return &corev1.ConfigMap{TypeMeta: xr.ConfigMap, ObjectMeta: t.meta(namespace, names.TenantEnv), Data: data}
}

func rate(limit int32) string {
	if limit == 0 {
		return ""
	}
	return strconv.Itoa(int(limit))
}
