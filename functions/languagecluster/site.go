package languagecluster

import (
	"crypto/rand"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/agentfold/agentfold/apis/names"
	platform "github.com/agentfold/agentfold/apis/platform/v1alpha1"
	"github.com/agentfold/agentfold/apis/settings"
	"github.com/agentfold/agentfold/functions/internal/apikey"
	"github.com/agentfold/agentfold/functions/internal/xr"
	"github.com/agentfold/agentfold/functions/languagecluster/network"
	"github.com/agentfold/agentfold/functions/languagecluster/secrets"
)

// site is one pass over a cluster's namespace, for the cluster or for something in it.
type site struct {
	*xr.Pass

	settings  *settings.Settings
	namespace string
	cluster   clusterInfo

	secrets map[string]*corev1.Secret
	// unready is the weightiest reason so far that the XR is not Ready.
	unready finding
}

// meta is the metadata of an object in the namespace.
func (s *site) meta(name string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: name, Namespace: s.namespace}
	if s.cluster.ID != "" {
		meta.Labels = map[string]string{names.LabelCluster: s.cluster.ID}
	}
	return meta
}

// serviceURL is the address of one of the namespace's Services.
func (s *site) serviceURL(name string, port int32) string {
	return fmt.Sprintf("http://%s.%s.svc.cluster.local:%d", name, s.namespace, port)
}

// readSecrets returns a store that has these Secrets, where they exist.
func (s *site) readSecrets(wanted ...string) secrets.Store {
	for _, name := range wanted {
		if _, asked := s.secrets[name]; asked {
			continue
		}
		s.secrets[name] = nil
		var secret corev1.Secret
		if found := s.Get(xr.Secret, s.namespace, name); found.Exists() && found.Decode(&secret) == nil {
			// Only a Secret written by hand, for a render, has stringData.
			for key, value := range secret.StringData {
				if secret.Data == nil {
					secret.Data = map[string][]byte{}
				}
				secret.Data[key] = []byte(value)
			}
			s.secrets[name] = &secret
		}
	}
	return secrets.Store{ByName: s.secrets, Offline: s.Offline()}
}

// composeGenerated composes a Secret whose value is made once: prefix, and 32
// random characters, which is the length that a cookie key must have. Offline
// the Secret is empty, so that a render can be compared with the last.
func (s *site) composeGenerated(name, prefix string) secrets.Value {
	secret := &corev1.Secret{TypeMeta: xr.Secret, ObjectMeta: s.meta(name)}
	slot := s.Compose(secret)
	value := secrets.Value{Secret: name, Key: names.SecretKeyGenerated}
	if s.Offline() || slot.Occupant.Exists() {
		return value
	}
	if value.Data = apikey.Stored(slot.Observed, value.Key); value.Data == "" {
		value.Data = prefix + (rand.Text() + rand.Text())[:32]
	}
	secret.Data = map[string][]byte{value.Key: []byte(value.Data)}
	return value
}

// composeConfig composes a ConfigMap, and returns the data that the cluster
// holds now. Pods must roll on that and not on the new data: Crossplane applies
// in no set order, and a pod that started first would keep the old config.
func (s *site) composeConfig(name string, data map[string]string) map[string]string {
	observed := s.Compose(&corev1.ConfigMap{TypeMeta: xr.ConfigMap, ObjectMeta: s.meta(name), Data: data}).Observed
	if !observed.Exists() || s.Offline() {
		return data
	}
	stored := make(map[string]string, len(data))
	for file := range data {
		stored[file] = observed.String("data", file)
	}
	return stored
}

// translator makes network rules for the namespace.
func (s *site) translator() *network.Translator {
	return &network.Translator{
		Namespace: s.namespace,
		Confined:  s.cluster.Confined,
		Service: func(namespace, name string) *corev1.ServiceSpec {
			var spec corev1.ServiceSpec
			if found := s.Get(kindService, namespace, name); !found.Exists() || found.Decode(&spec, "spec") != nil {
				return nil
			}
			return &spec
		},
		FQDN: func() error {
			if s.settings.FQDNPolicies != settings.FQDNCilium || !s.Installed(platform.CiliumNetworkPolicy) {
				return errors.New("names need Cilium, which this platform lacks, so use cidr")
			}
			return nil
		},
	}
}
