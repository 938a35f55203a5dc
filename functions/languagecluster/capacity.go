package languagecluster

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/apis/scalar"
	"github.com/agentfold/agentfold/functions/internal/xr"
)

var compute = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

func computeCaps(spec langop.CapacitySpec) map[corev1.ResourceName]scalar.Quantity {
	return map[corev1.ResourceName]scalar.Quantity{corev1.ResourceCPU: spec.MaxCPU, corev1.ResourceMemory: spec.MaxMemory}
}

// capped lists the resources that a quota refuses a container to have no limit for.
func capped(spec langop.CapacitySpec) []corev1.ResourceName {
	var out []corev1.ResourceName
	for _, name := range compute {
		if computeCaps(spec)[name] != "" {
			out = append(out, name)
		}
	}
	return out
}

func (c *cluster) composeCapacity(agents []agent) error {
	spec := c.spec.Capacity
	hard := corev1.ResourceList{}
	for plural, most := range map[string]*int32{
		"languageagents": spec.MaxAgents, "languagemodels": spec.MaxModels, "languagetools": spec.MaxTools, "languagepersonas": spec.MaxPersonas,
	} {
		if most != nil {
			hard[corev1.ResourceName("count/"+plural+"."+langop.GroupVersion.Group)] = *resource.NewQuantity(int64(*most), resource.DecimalSI)
		}
	}

	var short []string
	for _, name := range c.cluster.Capped {
		most, err := computeCaps(spec)[name].Parse()
		if err != nil {
			return fmt.Errorf("spec.capacity: the cap on %s: %w", name, err)
		}
		hard["limits."+name] = *most
		if needed := c.overhead(name); most.Cmp(needed) < 0 {
			short = append(short, fmt.Sprintf("the cap on %s is %s, and the cluster's own pods need %s", name, most, &needed))
		}
	}

	if len(hard) > 0 {
		c.Compose(&corev1.ResourceQuota{TypeMeta: xr.ResourceQuota, ObjectMeta: c.meta(names.ClusterQuota), Spec: corev1.ResourceQuotaSpec{Hard: hard}})
	}
	if len(c.cluster.Capped) > 0 {
		// Without a default request, the default limit would be requested too.
		defaults := c.sized(corev1.ResourceRequirements{})
		c.Compose(&corev1.LimitRange{TypeMeta: xr.LimitRange, ObjectMeta: c.meta(names.ClusterDefaults), Spec: corev1.LimitRangeSpec{
			Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Default: defaults.Limits, DefaultRequest: defaults.Requests}},
		}})
	}

	state := fine("Sufficient")
	if len(short) > 0 {
		state = failed("TooSmall", xr.Listing(short, "That counts one more gateway pod, without which no model or key can change: "+
			"raise spec.capacity, or lower gateway.deployment.resources."))
	}
	c.note("CapacityReady", state)
	c.reportUsage(agents)
	return nil
}

// overhead is the sum of the limits of the cluster's own pods during a rollout.
func (c *cluster) overhead(name corev1.ResourceName) resource.Quantity {
	var total resource.Quantity
	gateway := c.gatewayWorkload()
	for _, container := range gateway.containers {
		addTimes(&total, container.Resources.Limits[name], gateway.replicas()+1)
	}
	if login := c.cluster.Login; login != nil && login.Dex {
		total.Add(c.settings.Resources.Login.Limits[name])
	}
	return total
}

func (c *cluster) reportUsage(agents []agent) {
	count := func(kind xr.Kind) int32 { return int32(len(c.List(kind, c.namespace))) }
	usage := &langop.CapacityStatus{
		AgentCount: count(kindAgent), ModelCount: count(kindModel), ToolCount: count(kindTool), PersonaCount: count(kindPersona),
	}
	for _, a := range agents {
		limits := c.sized(a.spec.Deployment.Resources).Limits
		replicas := workload{custom: a.spec.Deployment.DeploymentSpec}.replicas()
		addTimes(&usage.TotalCPULimits, limits[corev1.ResourceCPU], replicas)
		addTimes(&usage.TotalMemoryLimits, limits[corev1.ResourceMemory], replicas)
	}
	c.status.Capacity = usage
}

func addTimes(total *resource.Quantity, each resource.Quantity, times int32) {
	each = each.DeepCopy()
	each.Mul(int64(times))
	total.Add(each)
}

// sized gives an agent or a tool the limits that the cluster's quota demands.
// The LimitRange would too, but blindly, and below a large request.
func (s *site) sized(given corev1.ResourceRequirements) corev1.ResourceRequirements {
	return withDefaults(given, s.settings.Resources.Default, s.cluster.Capped)
}

// withDefaults fills in the requests and limits of some resources, and never so
// that a request passes its limit.
func withDefaults(given, defaults corev1.ResourceRequirements, resources []corev1.ResourceName) corev1.ResourceRequirements {
	out := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}, Claims: given.Claims}
	maps.Copy(out.Requests, given.Requests)
	maps.Copy(out.Limits, given.Limits)
	for _, name := range resources {
		request, requested := given.Requests[name]
		limit, limited := given.Limits[name]
		if !limited {
			if limit = defaults.Limits[name]; limit.Cmp(request) < 0 {
				limit = request
			}
		}
		if !requested {
			if request = defaults.Requests[name]; request.Cmp(limit) > 0 {
				request = limit
			}
		}
		out.Requests[name], out.Limits[name] = request, limit
	}
	return out
}
