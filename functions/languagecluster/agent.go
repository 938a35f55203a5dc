package languagecluster

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/functions/internal/xr"
	"github.com/agentfold/agentfold/functions/languagecluster/litellm"
	"github.com/agentfold/agentfold/functions/languagecluster/secrets"
)

const personaDir = "/etc/agent/persona"

type agent struct {
	name string
	spec langop.LanguageAgentSpec
}

// readAgents leaves out an agent that cannot be read; its own status says why.
func (c *cluster) readAgents() []agent {
	var agents []agent
	for _, object := range c.List(kindAgent, c.namespace) {
		if a := (agent{name: object.Name()}); object.Decode(&a.spec, "spec") == nil {
			agents = append(agents, a)
		}
	}
	return agents
}

func composeAgent(s *site) error {
	a := agent{name: s.Composite().Name()}
	if err := s.Composite().Decode(&a.spec, "spec"); err != nil {
		return err
	}
	inCluster := s.findCluster()
	w := s.memberWorkload(names.KindAgent, a.spec.Image, names.AgentPort, a.spec.Deployment)
	container := &w.containers[0]

	var missing []string
	container.Env, missing = s.agentEnv(a)
	if persona := a.spec.Persona; persona != "" {
		volume, mount := mountConfig(names.Persona(persona), "persona", personaDir)
		w.volumes, container.VolumeMounts = []corev1.Volume{volume}, []corev1.VolumeMount{mount}
		if !s.Get(kindPersona, s.namespace, persona).Exists() {
			missing = append(missing, kindPersona.Kind+" "+persona)
		}
	}
	found := fine("Found")
	if len(missing) > 0 {
		found = pending("NotFound", xr.Listing(missing, "These do not exist in this namespace: create them, or correct their names."))
	}
	s.need("ReferencesResolved", found)

	status := s.composeMember(w, inCluster)
	if s.exposeAgent(w, a.spec.Ingress.Enabled) {
		status.ExternalEndpoint = s.externalURL(a.name)
	}
	status.Progress = s.progress()
	s.SetStatus(&status)
	return nil
}

// agentEnv returns an agent's variables, and the references that lead nowhere.
func (s *site) agentEnv(a agent) (env []corev1.EnvVar, missing []string) {
	set := func(name, value string) {
		if value != "" {
			env = append(env, corev1.EnvVar{Name: name, Value: literal(value)})
		}
	}
	endpoint := names.GatewayEndpoint(s.namespace)
	set(names.EnvModelEndpoint, endpoint)
	set("OPENAI_BASE_URL", endpoint+"/v1")
	set("ANTHROPIC_BASE_URL", endpoint)
	for _, name := range []string{names.EnvModelAPIKey, "OPENAI_API_KEY", "ANTHROPIC_API_KEY"} {
		env = append(env, secrets.EnvVar(name, names.GatewayKey, names.SecretKeyAPIKey))
	}

	resolve := func(kind xr.Kind, refs []langop.Reference, describe func(xr.Object) string) string {
		var values []string
		for _, ref := range refs {
			if found := s.Get(kind, s.namespace, ref.Name); found.Exists() {
				values = append(values, describe(found))
			} else {
				missing = append(missing, kind.Kind+" "+ref.Name)
			}
		}
		return strings.Join(values, ",")
	}
	set("LLM_MODEL", resolve(kindModel, a.spec.Models, func(model xr.Object) string {
		return litellm.Name(model.Name(), model.String("spec", "modelName"))
	}))
	set("MCP_SERVERS", resolve(kindTool, a.spec.Tools, func(tool xr.Object) string {
		return s.serviceURL(tool.Name(), toolPort(tool))
	}))
	set("AGENT_NAME", a.name)
	set("AGENT_INSTRUCTIONS", a.spec.Instructions)
	return env, missing
}

// exposeAgent reports whether the agent has an address from outside. With no
// cluster there is no domain, so losing the cluster's login closes the door.
func (s *site) exposeAgent(w workload, wanted bool) bool {
	if !wanted || s.cluster.Domain == "" {
		state := notExposed
		if wanted {
			state = failed("NoDomain", "ingress.enabled needs the cluster to have a domain: set spec.domain on the LanguageCluster.")
		}
		s.note("ExposureReady", state)
		s.note("LoginReady", fine("Off"))
		return false
	}

	callers, login := s.ingressController(), fine("Off")
	service, port := w.name, w.port
	if s.cluster.Login != nil {
		var proxy peer
		proxy, login = s.composeProxy(w)
		callers, service, port = []peer{proxy}, names.Login(w.name), names.LoginPort
	}
	// The dot keeps the name apart from every other agent's and the cluster's.
	s.composePolicy(w.name+".exposed", *podsOf(w).PodSelector, from(w.port, callers...), nil)
	s.need("LoginReady", login)
	s.note("ExposureReady", s.expose(w.name, service, port))
	return true
}
