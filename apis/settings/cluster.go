package settings

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Cluster holds the settings that only LanguageClusters use.
type Cluster struct {
	// The images of composed pods.
	Images Images `json:"images"`

	// The requests and limits of composed containers.
	Resources Resources `json:"resources"`

	// The IngressClass of a cluster that names none.
	IngressClassName string `json:"ingressClassName,omitempty"`

	// The cert-manager issuer for exposed hosts.
	CertificateIssuer CertificateIssuer `json:"certificateIssuer"`

	// The Gateway API parent. With a name, hosts are exposed by HTTPRoutes in
	// place of Ingresses.
	ParentGateway ParentGateway `json:"parentGateway"`

	// How `dns` peers are enforced: `Cilium`, or `None` to report them.
	FQDNPolicies string `json:"fqdnPolicies"`

	// More NetworkPolicy egress rules for every gateway pod, such as to a
	// cloud's identity endpoint or an HTTP proxy.
	GatewayEgress []networkingv1.NetworkPolicyEgressRule `json:"gatewayEgress,omitempty"`

	// Namespaces that may reach every gateway's port 8000, such as that of a
	// proxy which asks it for forward auth.
	GatewayCallerNamespaces []string `json:"gatewayCallerNamespaces,omitempty"`

	// Whether a tenant's end-user issuer may have a private address.
	AllowPrivateIssuers bool `json:"allowPrivateIssuers,omitempty"`

	// The StorageClass of the volume for Dex's signing keys. Omitted, the default.
	DexStorageClassName string `json:"dexStorageClassName,omitempty"`

	// The values that a LanguageModel's `litellmProvider` may take. Some of
	// LiteLLM's others read files or wait for a login while it starts.
	LiteLLMProviders []string `json:"litellmProviders,omitempty"`
}

// The values of Cluster.FQDNPolicies.
const (
	FQDNCilium = "Cilium"
	FQDNNone   = "None"
)

// Images are container images.
type Images struct {
	// Agentfold's gateway.
	Gateway string `json:"gateway"`

	// LiteLLM, built to run as a user other than root.
	LiteLLM string `json:"litellm"`

	// Dex.
	Dex string `json:"dex"`

	// oauth2-proxy.
	OAuth2Proxy string `json:"oauth2Proxy"`
}

// Resources size composed containers.
type Resources struct {
	// Agentfold's gateway.
	Gateway corev1.ResourceRequirements `json:"gateway"`

	// LiteLLM, where `gateway.deployment.resources` is silent.
	LiteLLM corev1.ResourceRequirements `json:"litellm"`

	// Dex and each oauth2-proxy.
	Login corev1.ResourceRequirements `json:"login"`

	// Any other container, where it is silent and `capacity` caps the resource.
	Default corev1.ResourceRequirements `json:"default"`
}

// CertificateIssuer names a cert-manager issuer.
type CertificateIssuer struct {
	// The issuer's name. Omitted, cert-manager is not used.
	Name string `json:"name,omitempty"`

	// `ClusterIssuer`, or `Issuer` for one in each cluster's namespace.
	Kind string `json:"kind"`
}

// ParentGateway names a Gateway and its listeners.
type ParentGateway struct {
	// The Gateway's name.
	Name string `json:"name,omitempty"`

	// The Gateway's namespace.
	Namespace string `json:"namespace,omitempty"`

	// The listener that terminates TLS.
	HTTPSListener string `json:"httpsListener"`

	// The listener for clusters that turn TLS off.
	HTTPListener string `json:"httpListener"`
}

func defaultCluster(gatewayImage string) Cluster {
	return Cluster{
		Images: Images{
			Gateway:     gatewayImage,
			LiteLLM:     "ghcr.io/berriai/litellm-non_root:v1.108.34",
			Dex:         "ghcr.io/dexidp/dex:v2.45.1",
			OAuth2Proxy: "quay.io/oauth2-proxy/oauth2-proxy:v7.15.6",
		},
		Resources: Resources{
			Gateway: sized("50m", "64Mi", "500m", "384Mi"),
			LiteLLM: sized("100m", "512Mi", "1", "1536Mi"),
			Login:   sized("20m", "64Mi", "200m", "256Mi"),
			Default: sized("100m", "128Mi", "500m", "512Mi"),
		},
		CertificateIssuer: CertificateIssuer{Kind: "ClusterIssuer"},
		ParentGateway:     ParentGateway{HTTPSListener: "https", HTTPListener: "http"},
		FQDNPolicies:      FQDNCilium,
		LiteLLMProviders: []string{
			"anthropic", "azure", "azure_ai", "bedrock", "cerebras", "cohere", "cohere_chat", "dashscope",
			"databricks", "deepinfra", "deepseek", "fireworks_ai", "gemini", "groq", "hosted_vllm", "huggingface",
			"jina_ai", "lm_studio", "meta_llama", "mistral", "moonshot", "nebius", "nvidia_nim", "ollama",
			"ollama_chat", "openai", "openrouter", "perplexity", "sambanova", "together_ai", "vertex_ai", "voyage", "xai",
		},
	}
}

func sized(cpu, memory, cpuLimit, memoryLimit string) corev1.ResourceRequirements {
	list := func(cpu, memory string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
	}
	return corev1.ResourceRequirements{Requests: list(cpu, memory), Limits: list(cpuLimit, memoryLimit)}
}
