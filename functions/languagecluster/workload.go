package languagecluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/apis/names"
)

// workload is a Deployment and its Service: the gateway, Dex, a login proxy, an
// agent or a tool.
type workload struct {
	name string
	// kind is the pods' names.LabelKind.
	kind string
	// port is the Service's, and the pods'.
	port int32
	// containers are in the order of the pod. custom goes to the last.
	containers []corev1.Container
	volumes    []corev1.Volume
	custom     langop.DeploymentSpec
	// user is whom the pods run as, unless custom says.
	user int64
	// configHash rolls the pods when it changes.
	configHash string
	// graceSeconds is the time to finish calls, if not Kubernetes' own 30.
	graceSeconds *int64
	// exclusive stops the old pod before the new one starts.
	exclusive bool
}

const nameLabel = "app.kubernetes.io/name"

func (w workload) selector() map[string]string {
	return map[string]string{names.LabelKind: w.kind, nameLabel: w.name}
}

func (w workload) replicas() int32 { return *cmp.Or(w.custom.Replicas, new(int32(1))) }

func (w workload) deployment(meta metav1.ObjectMeta) *appsv1.Deployment {
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: merged(w.custom.PodLabels, meta.Labels, w.selector()), Annotations: w.custom.PodAnnotations},
		Spec:       w.pod(),
	}
	if w.configHash != "" {
		template.Annotations = merged(template.Annotations, map[string]string{names.AnnotationConfigHash: w.configHash})
	}
	strategy := appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(1)), MaxUnavailable: new(intstr.FromInt32(0))},
	}
	if w.exclusive {
		strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	}
	return &appsv1.Deployment{TypeMeta: kindDeployment, ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: new(w.replicas()),
		Selector: &metav1.LabelSelector{MatchLabels: w.selector()},
		Strategy: strategy,
		Template: template,
	}}
}

func (w workload) pod() corev1.PodSpec {
	containers := slices.Clone(w.containers)
	main := &containers[len(containers)-1]
	// Ours come first, so that the user's can refer to them.
	main.Env = slices.Concat(slices.DeleteFunc(slices.Clone(main.Env), func(ours corev1.EnvVar) bool {
		return slices.ContainsFunc(w.custom.Env, func(theirs corev1.EnvVar) bool { return theirs.Name == ours.Name })
	}), w.custom.Env)
	main.EnvFrom = slices.Concat(main.EnvFrom, w.custom.EnvFrom)
	main.VolumeMounts = slices.Concat(main.VolumeMounts, w.custom.VolumeMounts)
	for i := range containers {
		containers[i].ImagePullPolicy = w.custom.ImagePullPolicy
		containers[i].SecurityContext = cmp.Or(containers[i].SecurityContext, unprivileged())
	}

	pod := corev1.PodSpec{
		Containers:                    containers,
		Volumes:                       slices.Concat(w.volumes, w.custom.Volumes),
		SecurityContext:               podSecurity(w.custom.SecurityContext, w.user),
		ServiceAccountName:            w.custom.ServiceAccountName,
		ImagePullSecrets:              w.custom.ImagePullSecrets,
		NodeSelector:                  w.custom.NodeSelector,
		Affinity:                      w.custom.Affinity,
		Tolerations:                   w.custom.Tolerations,
		TopologySpreadConstraints:     w.custom.TopologySpreadConstraints,
		TerminationGracePeriodSeconds: w.graceSeconds,
		// A tool named redis or litellm would set variables that these programs read.
		EnableServiceLinks: new(false),
	}
	if pod.ServiceAccountName == "" {
		pod.AutomountServiceAccountToken = new(false)
	}
	return pod
}

func (w workload) service(meta metav1.ObjectMeta) *corev1.Service {
	return &corev1.Service{TypeMeta: kindService, ObjectMeta: meta, Spec: corev1.ServiceSpec{
		Selector: w.selector(),
		Ports:    []corev1.ServicePort{{Name: "http", Port: w.port, TargetPort: intstr.FromInt32(w.port)}},
	}}
}

// composeWorkload composes w and says how far its rollout is. With restricted,
// a Deployment outside that Pod Security profile is withheld.
func (s *site) composeWorkload(w workload, restricted bool) finding {
	s.Compose(w.service(s.meta(w.name)))
	deployment := w.deployment(s.meta(w.name))
	if restricted {
		if err := checkRestricted(deployment.Spec.Template); err != nil {
			return failed("NotRestricted", err.Error())
		}
	}
	slot := s.Compose(deployment)
	state := rollout(slot.Observed, w)
	slot.Ready = state.ok()
	return state
}

// merged gives later maps the last word.
func merged(layers ...map[string]string) map[string]string {
	out := map[string]string{}
	for _, layer := range layers {
		maps.Copy(out, layer)
	}
	return out
}

// literal keeps the kubelet from expanding $(NAME) in an argument or a variable.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

func httpProbe(path string, port, periodSeconds int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:   corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(port)}},
		PeriodSeconds:  periodSeconds,
		TimeoutSeconds: 5,
	}
}

// mountConfig returns a volume for a ConfigMap, and its mount. Users cannot
// take the volume's name: the schema keeps the prefix for us.
func mountConfig(configMap, role, path string) (corev1.Volume, corev1.VolumeMount) {
	name := "agentfold-" + role
	source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMap}}
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{ConfigMap: source}},
		corev1.VolumeMount{Name: name, MountPath: path, ReadOnly: true}
}
