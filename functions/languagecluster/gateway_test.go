package languagecluster_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/agentfold/agentfold/functions/internal/xrtest"
	"github.com/agentfold/agentfold/gateway/config"
)

func TestEveryDeploymentFieldReachesThePod(t *testing.T) {
	const (
		affinity = `{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]}}}`
		spread   = `[{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]`
	)
	out := offline(t).Reconcile(cluster(`gateway: {deployment: {
		replicas: 2, imagePullPolicy: Always, imagePullSecrets: [{name: pull}],
		env: [{name: LITELLM_LOCAL_MODEL_COST_MAP, value: "False"}], envFrom: [{secretRef: {name: more}}],
		resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {cpu: 500m, memory: 512Mi}},
		nodeSelector: {kubernetes.io/arch: amd64}, affinity: ` + affinity + `, tolerations: [{key: gpu, operator: Exists}],
		topologySpreadConstraints: ` + spread + `, serviceAccountName: cloud, securityContext: {runAsUser: 101},
		volumes: [{name: ca, secret: {secretName: ca}}], volumeMounts: [{name: ca, mountPath: /ca}],
		podLabels: {team: a, langop.io/kind: x, langop.io/cluster: x}, podAnnotations: {note: b}}}`))

	template := pod(out, "gateway")
	spec, gateway, litellm := template.Spec, template.Spec.Containers[0], template.Spec.Containers[1]
	for _, c := range []struct {
		got  any
		want string
	}{
		{xrtest.Get[appsv1.Deployment](out, "Deployment/lab/gateway").Spec.Replicas, `2`},
		{[]any{gateway.ImagePullPolicy, litellm.ImagePullPolicy, spec.ImagePullSecrets}, `[Always, Always, [{name: pull}]]`},
		{litellm.Env[1:], `[{name: LITELLM_LOCAL_MODEL_COST_MAP, value: "False"}]`},
		{[]any{litellm.EnvFrom, gateway.EnvFrom}, `[[{secretRef: {name: more}}], null]`},
		{litellm.Resources, `{requests: {cpu: 100m, memory: 256Mi}, limits: {cpu: 500m, memory: 512Mi}}`},
		{[]any{spec.NodeSelector, spec.Tolerations}, `[{kubernetes.io/arch: amd64}, [{key: gpu, operator: Exists}]]`},
		{spec.Affinity, affinity},
		{spec.TopologySpreadConstraints, spread},
		{[]any{spec.ServiceAccountName, spec.AutomountServiceAccountToken}, `[cloud, null]`},
		{spec.SecurityContext, `{runAsUser: 101, runAsGroup: 101, fsGroup: 101, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}`},
		{[]any{spec.Volumes[1], litellm.VolumeMounts[1], len(gateway.VolumeMounts)}, `[{name: ca, secret: {secretName: ca}}, {name: ca, mountPath: /ca}, 1]`},
		{template.Labels, `{team: a, langop.io/kind: gateway, langop.io/cluster: lab, app.kubernetes.io/name: gateway}`},
		{template.Annotations["note"], `b`},
		{xrtest.Get[policyv1.PodDisruptionBudget](out, "PodDisruptionBudget/lab/gateway").Spec.MaxUnavailable, `1`},
	} {
		wantYAML(t, c.got, c.want)
	}
	if offline(t).Reconcile(cluster("")).Has("PodDisruptionBudget/lab/gateway") {
		t.Error("one replica has a disruption budget")
	}
}

func TestDefaultResourcesGiveWayToThoseGiven(t *testing.T) {
	out := offline(t).Reconcile(cluster(`gateway: {deployment: {resources: {requests: {cpu: 4}, limits: {memory: 256Mi}}}}`))
	wantYAML(t, pod(out, "gateway").Spec.Containers[1].Resources, `{requests: {cpu: "4", memory: 256Mi}, limits: {cpu: "4", memory: 256Mi}}`)
}

func TestNoProbeCallsAModel(t *testing.T) {
	containers := pod(offline(t).Reconcile(cluster("")), "gateway").Spec.Containers
	wantYAML(t, []string{containers[0].ReadinessProbe.HTTPGet.Path, containers[0].LivenessProbe.HTTPGet.Path}, `[/readyz, /healthz]`)
	if litellm := containers[1]; !strings.Contains(litellm.LivenessProbe.Exec.Command[2], ":4000/health/liveliness'") || len(litellm.Ports) > 0 ||
		!strings.Contains(strings.Join(litellm.Args, " "), "--host 127.0.0.1") {
		t.Errorf("LiteLLM is probed elsewhere, or listens beyond loopback: %v", litellm)
	}
}

func TestReadyFollowsTheDeployment(t *testing.T) {
	for status, want := range map[string]struct {
		reason    string
		available bool
	}{
		`{replicas: 1, updatedReplicas: 1, availableReplicas: 1}`:                                                                 {"Available", true},
		`{replicas: 1, updatedReplicas: 1}`:                                                                                       {"RollingOut", false},
		`{replicas: 2, updatedReplicas: 1, availableReplicas: 1}`:                                                                 {"RollingOut", true},
		`{replicas: 1, updatedReplicas: 1, conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}`: {"RolloutStuck", false},
		`{replicas: 1, availableReplicas: 1, conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]}`:      {"PodsRefused", true},
	} {
		w := live(t)
		w.Settle(cluster(""))
		w.Set("Deployment/lab/gateway", status, "status")
		out := w.Settle(cluster(""))
		wantCondition(t, out, "GatewayReady", want.reason)
		if out.Ready != (want.reason == "Available") || clusterStatus(out).GatewayReady != want.available {
			t.Errorf("%s: ready is %v, and the status %+v", status, out.Ready, clusterStatus(out))
		}
	}
	wantCondition(t, live(t).Settle(cluster("gateway: {deployment: {replicas: 0}}")), "GatewayReady", "ScaledToZero")
}

func TestTheGatewayReadsItsConfig(t *testing.T) {
	for name, c := range map[string]struct{ spec, tokens string }{
		"with Dex":                {withDex, `{issuer: "https://auth.example.com", discoveryURL: "http://auth.lab.svc.cluster.local:5556", clientID: langop-gateway, emailDomain: example.com}`},
		"with an external issuer": {withIssuer, `{issuer: "https://id.example.com:8443", clientID: $(HOME), emailDomain: example.com}`},
	} {
		t.Run(name, func(t *testing.T) {
			out := offline(t).Settings(`{allowPrivateIssuers: true}`).Reconcile(cluster(c.spec + `, gateway: {acceptTokens: true, extraRequestFields: [top_k]}`))
			got, err := config.Parse([]byte(file(out, "gateway-config", "gateway.yaml")))
			if err != nil {
				t.Fatal(err)
			}
			wantYAML(t, got.AcceptTokens, c.tokens)
			wantYAML(t, []any{got.Ledger.Gateway, got.ExtraRequestFields, got.EndUserIssuers}, `[lab, [top_k], {allowPrivate: true}]`)
		})
	}
	if text := file(offline(t).Reconcile(cluster(withDex)), "gateway-config", "gateway.yaml"); strings.Contains(text, "acceptTokens") {
		t.Errorf("login alone opens the gateway to tokens:\n%s", text)
	}
}

func TestEveryPodIsRestrictedAndPinned(t *testing.T) {
	checks, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err != nil {
		t.Fatal(err)
	}
	w := live(t)
	own := w.Settle(cluster(withDex))
	agent := w.Settle(member("Agent", "a", `image: "a:v1", ingress: {enabled: true}`))
	tool := w.Settle(member("Tool", "t", `image: "t:v1"`))
	for name, out := range map[string]*xrtest.Outcome{"gateway": own, "auth": own, "a": agent, "a-login": agent, "t": tool} {
		template := pod(out, name)
		result := policy.AggregateCheckResults(checks.EvaluatePod(api.LevelVersion{Level: api.LevelRestricted, Version: api.LatestVersion()}, &template.ObjectMeta, &template.Spec))
		if !result.Allowed || *template.Spec.AutomountServiceAccountToken {
			t.Errorf("%s has a token, or: %s", name, result.ForbiddenDetail())
		}
		for _, c := range template.Spec.Containers {
			if !strings.Contains(c.Image, ":v") {
				t.Errorf("%s runs %s", name, c.Image)
			}
		}
	}
}

func TestOnlyThePlatformMayLeaveTheRestrictedProfile(t *testing.T) {
	for _, deployment := range []string{
		`deployment: {volumes: [{name: node, hostPath: {path: /data}}]}`,
		`deployment: {securityContext: {runAsUser: 0}}`,
		`deployment: {podAnnotations: {container.apparmor.security.beta.kubernetes.io/main: unconfined}}`,
	} {
		if !live(t).Settle(cluster("gateway: {" + deployment + "}")).Has("Deployment/lab/gateway") {
			t.Errorf("the platform cannot have %s", deployment)
		}

		w := live(t)
		own := w.Settle(claimed("gateway: {" + deployment + "}"))
		agent, tool := w.Settle(member("Agent", "a", "image: a, "+deployment)), w.Settle(member("Tool", "t", "image: t, "+deployment))
		wantCondition(t, own, "GatewayReady", "NotRestricted")
		wantCondition(t, agent, "Available", "NotRestricted")
		if own.Has("Deployment/lab/gateway") || agent.Has("Deployment/lab/a") || tool.Has("Deployment/lab/t") || own.Ready {
			t.Errorf("a claim, an agent or a tool got %s", deployment)
		}
		if !own.Has("LedgerAccess/lab") {
			t.Error("a bad setting stops the cluster from deciding whom it serves")
		}
	}
}
