package tenant

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	agents "github.com/agentfold/agentfold/apis/agents/v1beta1"
	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/apis/scalar"
	"github.com/agentfold/agentfold/functions/internal/xr"
)

// quota caps requests and not limits, which would refuse every pod without one.
func quota(t *tenant, namespace string) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{
		TypeMeta:   xr.ResourceQuota,
		ObjectMeta: t.meta(namespace, names.TenantQuota),
		Spec:       corev1.ResourceQuotaSpec{Hard: t.compute},
	}
}

// defaultRequests gives a container the requests without which the quota would
// refuse it. It is nil if the quota needs none.
func defaultRequests(t *tenant, namespace string) *corev1.LimitRange {
	requests := corev1.ResourceList{}
	add := func(capped, name corev1.ResourceName, amount scalar.Quantity) {
		if _, ok := t.compute[capped]; ok && amount != "" {
			requests[name] = resource.MustParse(string(amount)) // The settings are validated.
		}
	}
	add(corev1.ResourceRequestsCPU, corev1.ResourceCPU, t.settings.DefaultRequests.CPU)
	add(corev1.ResourceRequestsMemory, corev1.ResourceMemory, t.settings.DefaultRequests.Memory)
	if len(requests) == 0 {
		return nil
	}
	return &corev1.LimitRange{
		TypeMeta:   xr.LimitRange,
		ObjectMeta: t.meta(namespace, names.TenantDefaults),
		Spec: corev1.LimitRangeSpec{
			Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, DefaultRequest: requests}},
		},
	}
}

// quotaUsage sums the members' quotas. Its zero value is an empty sum.
type quotaUsage struct{ allowed, used corev1.ResourceList }

func (u *quotaUsage) add(hard corev1.ResourceList, slot *xr.Slot) {
	if slot.Occupant.Exists() {
		return
	}
	if u.allowed == nil {
		u.allowed, u.used = corev1.ResourceList{}, corev1.ResourceList{}
	}
	for name, limit := range hard {
		accumulate(u.allowed, name, limit)
		if used, err := resource.ParseQuantity(slot.Observed.String("status", "used", string(name))); err == nil {
			accumulate(u.used, name, used)
		}
	}
}

func (u *quotaUsage) status() *agents.QuotaStatus {
	if u.allowed == nil {
		return nil
	}
	return &agents.QuotaStatus{Allowed: printed(u.allowed), Used: printed(u.used)}
}

func accumulate(sums corev1.ResourceList, name corev1.ResourceName, amount resource.Quantity) {
	sum := sums[name]
	sum.Add(amount)
	sums[name] = sum
}

func printed(list corev1.ResourceList) map[string]string {
	out := make(map[string]string, len(list))
	for name, amount := range list {
		out[string(name)] = amount.String()
	}
	return out
}
