package languagecluster

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/apis/names"
	"github.com/agentfold/agentfold/functions/internal/xr"
)

// clusterInfo is what agents and tools need to know of their cluster. They read
// it from a ConfigMap, since reading the LanguageCluster would reconcile each of
// them with every cent spent.
type clusterInfo struct {
	ID string `json:"id"`
	// Domain is empty where nothing may be exposed.
	Domain           string `json:"domain,omitempty"`
	IngressClassName string `json:"ingressClassName,omitempty"`
	PlainHTTP        bool   `json:"plainHTTP,omitempty"`
	TLSSecretName    string `json:"tlsSecretName,omitempty"`
	// Login is nil if login is off.
	Login *loginInfo `json:"login,omitempty"`
	// Confined is set for a claim inside an isolated Tenant.
	Confined bool `json:"confined,omitempty"`
	// Capped lists the resources that every container must have a limit for.
	Capped []corev1.ResourceName `json:"capped,omitempty"`
}

// loginInfo is an issuer and the agents' client there.
type loginInfo struct {
	Issuer       string                 `json:"issuer"`
	Dex          bool                   `json:"dex,omitempty"`
	ClientID     string                 `json:"clientID"`
	ClientSecret langop.SecretReference `json:"clientSecretRef"`
	EmailDomain  string                 `json:"emailDomain"`
}

// noticeFile is the one entry of a ConfigMap that a cluster writes for its members.
const noticeFile = "notice.yaml"

func (s *site) composeNotice(name string, notice any) error {
	text, err := yaml.Marshal(notice)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	s.composeConfig(name, map[string]string{noticeFile: string(text)})
	return nil
}

// readNotice reports whether the ConfigMap has a notice, which is then in into.
func readNotice(configMap xr.Object, into any) bool {
	text := configMap.String("data", noticeFile)
	return text != "" && yaml.Unmarshal([]byte(text), into) == nil
}

// findCluster fills s.cluster for a member, and says if the namespace has none.
// Anyone might write such a ConfigMap; only the provider labels the namespace.
func (s *site) findCluster() finding {
	id := s.Get(xr.Namespace, "", s.namespace).Label(names.LabelCluster)
	var info clusterInfo
	switch published := readNotice(s.Get(xr.ConfigMap, s.namespace, names.ClusterInfo), &info); {
	case published && (info.ID == id || s.Offline()):
		s.cluster = info
	case !s.Offline():
		return pending("NoCluster", fmt.Sprintf("The namespace %s is not a LanguageCluster's: create a cluster of that name, or a LanguageClusterClaim in it.", s.namespace))
	}
	return fine("InCluster")
}
