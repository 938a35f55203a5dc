package languagecluster

import (
	"fmt"
	"maps"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/apis/names"
	platform "github.com/agentfold/agentfold/apis/platform/v1alpha1"
	"github.com/agentfold/agentfold/functions/languagecluster/litellm"
	"github.com/agentfold/agentfold/functions/languagecluster/secrets"
	"github.com/agentfold/agentfold/gateway/config"
)

const (
	gatewayDir, gatewayFile = "/etc/agentfold", "gateway.yaml"
	litellmDir, litellmFile = "/etc/litellm", "config.yaml"

	ledgerURLVariable, ledgerCAVariable = "LEDGER_URL", "LEDGER_CA"
)

// A stopping pod first waits to be taken out of the Service. Then the gateway
// finishes its calls, for up to ten minutes. LiteLLM finishes those that it has,
// and waits longer before it stops taking more.
const (
	gatewayLingerSeconds = 5
	litellmLingerSeconds = 15
	gatewayGraceSeconds  = 630
)

// composeGateway reports whether every gateway pod serves exactly these models.
func (c *cluster) composeGateway(m models) (bool, error) {
	w := c.gatewayWorkload()
	litellmConfig, err := litellm.Config(m.served, w.replicas())
	if err != nil {
		return false, err
	}
	gatewayConfig, err := yaml.Marshal(c.gatewayConfig())
	if err != nil {
		return false, fmt.Errorf("cannot write the gateway's config: %w", err)
	}
	files := map[string]string{gatewayFile: string(gatewayConfig), litellmFile: litellmConfig}
	stored := c.composeConfig(names.GatewayConfig, files)

	var vendorKeys []secrets.Value
	for _, model := range m.served {
		vendorKeys = append(vendorKeys, model.Secrets...)
	}
	upstream := &w.containers[len(w.containers)-1]
	upstream.Env = append(upstream.Env, secrets.Env(vendorKeys)...)
	w.configHash = secrets.Digest(stored, append(c.ledgerLogin(), append(vendorKeys, c.composeGenerated(names.LiteLLMKey, "sk-"))...))

	state := c.composeWorkload(w, c.claimed)
	if !maps.Equal(stored, files) {
		state = worst(state, rollingOut(w.name))
	}
	if w.replicas() == 0 {
		state = failed("ScaledToZero", "gateway.deployment.replicas is 0, so no call is answered.")
	}
	if w.replicas() > 1 {
		// With one replica, a budget could only block node drains.
		c.Compose(&policyv1.PodDisruptionBudget{TypeMeta: kindDisruption, ObjectMeta: c.meta(w.name), Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   &metav1.LabelSelector{MatchLabels: w.selector()},
			MaxUnavailable:             new(intstr.FromInt32(1)),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		}})
	}

	c.need("GatewayReady", state)
	c.status.GatewayEndpoint = names.GatewayEndpoint(c.namespace)
	c.status.GatewayReady = c.Slot(kindDeployment, c.namespace, w.name).Observed.Int("status", "availableReplicas") > 0
	return state.ok(), nil
}

// ledgerLogin returns the provider's values, so that pods roll when they change.
func (c *cluster) ledgerLogin() []secrets.Value {
	store := c.readSecrets(platform.LedgerSecret)
	var values []secrets.Value
	for _, key := range []string{platform.LedgerSecretURL, platform.LedgerSecretCA} {
		// Until there is a Secret, the pod waits for it.
		value, _ := store.Read(langop.SecretReference{Name: platform.LedgerSecret, Key: key})
		values = append(values, value)
	}
	return values
}

func (c *cluster) gatewayConfig() config.Config {
	out := config.Config{
		Listen:             fmt.Sprintf(":%d", names.GatewayPort),
		AdminListen:        fmt.Sprintf(":%d", names.GatewayAdminPort),
		Upstream:           config.Upstream{URL: litellmURL, KeyEnv: litellm.MasterKeyVariable},
		Ledger:             config.Ledger{URLEnv: ledgerURLVariable, CAEnv: ledgerCAVariable, Gateway: c.namespace},
		ExtraRequestFields: c.spec.Gateway.ExtraRequestFields,
	}
	if login := c.cluster.Login; login != nil && c.spec.Gateway.AcceptTokens {
		out.AcceptTokens = &config.AcceptTokens{Issuer: login.Issuer, ClientID: login.ClientID, EmailDomain: login.EmailDomain}
		if login.Dex {
			out.AcceptTokens.ClientID, out.AcceptTokens.DiscoveryURL = names.DexGatewayClient, c.serviceURL(names.Dex, names.DexPort)
		}
	}
	if c.settings.AllowPrivateIssuers {
		out.EndUserIssuers = &config.EndUserIssuers{AllowPrivate: true}
	}
	return out
}

var litellmURL = fmt.Sprintf("http://127.0.0.1:%d", names.LiteLLMPort)

func (c *cluster) gatewayWorkload() workload {
	volume, mount := mountConfig(names.GatewayConfig, "config", gatewayDir)
	litellmMount := mount
	litellmMount.MountPath = litellmDir
	masterKey := secrets.EnvVar(litellm.MasterKeyVariable, names.LiteLLMKey, names.SecretKeyGenerated)
	ca := secrets.EnvVar(ledgerCAVariable, platform.LedgerSecret, platform.LedgerSecretCA)
	ca.ValueFrom.SecretKeyRef.Optional = new(true)

	gateway := corev1.Container{
		Name:  names.Gateway,
		Image: c.settings.Images.Gateway,
		Args:  []string{"serve", "--config", gatewayDir + "/" + gatewayFile},
		Env:   []corev1.EnvVar{masterKey, secrets.EnvVar(ledgerURLVariable, platform.LedgerSecret, platform.LedgerSecretURL), ca},
		Ports: []corev1.ContainerPort{
			{Name: "http", ContainerPort: names.GatewayPort},
			{Name: "metrics", ContainerPort: names.GatewayAdminPort},
		},
		ReadinessProbe:  httpProbe("/readyz", names.GatewayAdminPort, 2),
		LivenessProbe:   httpProbe("/healthz", names.GatewayAdminPort, 20),
		Lifecycle:       linger(gatewayLingerSeconds),
		Resources:       c.settings.Resources.Gateway,
		SecurityContext: readOnly(),
		VolumeMounts:    []corev1.VolumeMount{mount},
	}
	// LiteLLM listens on loopback, so the only way to a model is through the
	// budget. The kubelet cannot dial that, hence a probe from inside; it avoids
	// /health, which calls every model.
	upstream := corev1.Container{
		Name:    "litellm",
		Image:   c.settings.Images.LiteLLM,
		Command: []string{"litellm"},
		Args:    []string{"--config", litellmDir + "/" + litellmFile, "--host", "127.0.0.1", "--port", strconv.Itoa(names.LiteLLMPort)},
		// The image's own price list, and not one fetched at each start.
		Env: []corev1.EnvVar{masterKey, {Name: "LITELLM_LOCAL_MODEL_COST_MAP", Value: "True"}},
		LivenessProbe: &corev1.Probe{
			ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{
				"python", "-c", fmt.Sprintf("import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('%s/health/liveliness')", litellmURL),
			}}},
			InitialDelaySeconds: 120, PeriodSeconds: 30, TimeoutSeconds: 20, FailureThreshold: 4,
		},
		Lifecycle:    linger(litellmLingerSeconds),
		Resources:    withDefaults(c.spec.Gateway.Deployment.Resources, c.settings.Resources.LiteLLM, compute),
		VolumeMounts: []corev1.VolumeMount{litellmMount},
	}
	return workload{
		name: names.Gateway, kind: names.KindGateway, port: names.GatewayPort, user: nobody,
		containers:   []corev1.Container{gateway, upstream},
		volumes:      []corev1.Volume{volume},
		custom:       c.spec.Gateway.Deployment,
		graceSeconds: new(int64(gatewayGraceSeconds)),
	}
}

func linger(seconds int64) *corev1.Lifecycle {
	return &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: seconds}}}
}
