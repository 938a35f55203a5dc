package tenant

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	agents "github.com/agentfold/agentfold/apis/agents/v1beta1"
	platform "github.com/agentfold/agentfold/apis/platform/v1alpha1"
	"github.com/agentfold/agentfold/apis/scalar"
	"github.com/agentfold/agentfold/apis/settings"
)

// caps are the limits in force.
type caps struct {
	compute                corev1.ResourceList
	model                  agents.Model
	softCorpus, hardCorpus *resource.Quantity
	isolated               bool

	// lowered names each field that asked for more than its ceiling.
	lowered []string
	errs    []error
}

// capsOf returns what a spec asks for, where that is within the ceilings, and
// else the ceilings. Lowering a cap, unlike refusing the claim, also binds the
// claims that were made before the ceiling was.
func capsOf(spec agents.TenantSpec, ceilings settings.Ceilings) (caps, error) {
	quota, storage := *cmp.Or(spec.Quota, &agents.Quota{}), *cmp.Or(spec.Storage, &agents.Storage{})
	c := caps{
		compute:  corev1.ResourceList{},
		model:    *cmp.Or(spec.Model, &agents.Model{}),
		isolated: spec.NetworkIsolation == nil || *spec.NetworkIsolation,
	}

	c.capCompute(corev1.ResourceRequestsCPU, c.lower("quota.cpu", quota.CPU, ceilings.CPU))
	c.capCompute(corev1.ResourceRequestsMemory, c.lower("quota.memory", quota.Memory, ceilings.Memory))
	c.capCompute(corev1.ResourcePods, c.lower("quota.pods", count(quota.Pods), count(ceilings.Pods)))
	c.softCorpus = c.parse("storage.corpusBytesSoftCap", storage.CorpusBytesSoftCap)
	c.hardCorpus = c.parse("storage.corpusBytesHardCap", c.lower("storage.corpusBytesHardCap", storage.CorpusBytesHardCap, ceilings.CorpusBytes))

	m := &c.model
	m.BudgetUSD = scalar.USD(c.lower("model.budgetUSD", scalar.Quantity(m.BudgetUSD), scalar.Quantity(ceilings.BudgetUSD)))
	m.RPM = c.lowerRate("model.rpm", m.RPM, ceilings.RPM)
	m.MaxConcurrent = c.lowerRate("model.maxConcurrent", m.MaxConcurrent, ceilings.MaxConcurrent)
	m.Period = cmp.Or(m.Period, platform.PeriodTotal)
	if period := cmp.Or(ceilings.Period, platform.PeriodTotal); ceilings.BudgetUSD != "" && m.Period != period {
		// A shorter period would multiply the ceiling.
		if m.Period != platform.PeriodTotal {
			c.lowered = append(c.lowered, fmt.Sprintf("spec.model.period is %s, not %s", m.Period, period))
		}
		m.Period = period
	}
	if ceilings.RequireIsolation && !c.isolated {
		c.lowered = append(c.lowered, "spec.networkIsolation is false")
		c.isolated = true
	}
	return c, errors.Join(c.errs...)
}

// lower returns the lesser of two caps, where empty is no cap.
func (c *caps) lower(field string, asked, ceiling scalar.Quantity) scalar.Quantity {
	if asked == "" || ceiling == "" {
		return cmp.Or(asked, ceiling)
	}
	if a, b := c.parse(field, asked), c.parse(field, ceiling); a.Cmp(*b) <= 0 {
		return asked
	}
	c.lowered = append(c.lowered, fmt.Sprintf("spec.%s is %s, above %s", field, asked, ceiling))
	return ceiling
}

// lowerRate returns the lesser of two caps, where zero is no cap.
func (c *caps) lowerRate(field string, asked, ceiling int32) int32 {
	if asked == 0 || ceiling == 0 || asked <= ceiling {
		return cmp.Or(asked, ceiling)
	}
	c.lowered = append(c.lowered, fmt.Sprintf("spec.%s is %d, above %d", field, asked, ceiling))
	return ceiling
}

func (c *caps) capCompute(name corev1.ResourceName, limit scalar.Quantity) {
	if q := c.parse("quota", limit); q != nil {
		c.compute[name] = *q
	}
}

func (c *caps) parse(field string, text scalar.Quantity) *resource.Quantity {
	q, err := text.Parse()
	if err != nil {
		c.errs = append(c.errs, fmt.Errorf(`spec.%s: %q is not a quantity such as "20" or "40Gi"`, field, text))
	}
	return q
}

func count(n *int64) scalar.Quantity {
	if n == nil {
		return ""
	}
	return scalar.Quantity(strconv.FormatInt(*n, 10))
}
