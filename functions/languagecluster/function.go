// Package languagecluster composes LanguageClusters, and the models, agents,
// tools and personas in them.
//
// Nothing that a user can write makes it return an error. An error would freeze
// all that was composed before, and so let a claimant go on serving a tenant
// that has withdrawn, or keep an agent exposed after login was turned on. A bad
// setting costs only the object that it is for, and is reported.
package languagecluster

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	langop "github.com/agentfold/agentfold/apis/langop/v1alpha1"
	"github.com/agentfold/agentfold/apis/settings"
	"github.com/agentfold/agentfold/functions/internal/xr"
)

var (
	kindService    = xr.Kind{APIVersion: "v1", Kind: "Service"}
	kindVolume     = xr.Kind{APIVersion: "v1", Kind: "PersistentVolumeClaim"}
	kindDeployment = xr.Kind{APIVersion: "apps/v1", Kind: "Deployment"}
	kindDisruption = xr.Kind{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"}
	kindIngress    = xr.Kind{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"}

	kindModel   = xr.Kind{APIVersion: langop.GroupVersion.String(), Kind: langop.LanguageModelKind}
	kindAgent   = xr.Kind{APIVersion: langop.GroupVersion.String(), Kind: langop.LanguageAgentKind}
	kindTool    = xr.Kind{APIVersion: langop.GroupVersion.String(), Kind: langop.LanguageToolKind}
	kindPersona = xr.Kind{APIVersion: langop.GroupVersion.String(), Kind: langop.LanguagePersonaKind}
)

// Compose is the function.
func Compose(p *xr.Pass) error {
	s, err := p.Settings()
	if err != nil {
		return err
	}
	if err := checkSettings(s.Cluster); err != nil {
		return fmt.Errorf("correct the platform's settings: %w", err)
	}

	at := &site{Pass: p, settings: &s, namespace: p.Composite().Namespace(), secrets: map[string]*corev1.Secret{}}
	switch kind := p.Composite().Kind(); kind {
	case langop.LanguageClusterKind:
		return composeCluster(at)
	case langop.LanguageModelKind:
		return composeModel(at)
	case langop.LanguageAgentKind:
		return composeAgent(at)
	case langop.LanguageToolKind:
		return composeTool(at)
	case langop.LanguagePersonaKind:
		return composePersona(at)
	default:
		return fmt.Errorf("this function composes the kinds of %s, not %s", langop.GroupVersion, kind)
	}
}

func checkSettings(s settings.Cluster) error {
	switch {
	case s.FQDNPolicies != settings.FQDNCilium && s.FQDNPolicies != settings.FQDNNone:
		return fmt.Errorf("fqdnPolicies must be %s or %s, not %q", settings.FQDNCilium, settings.FQDNNone, s.FQDNPolicies)
	case issuerAnnotations[s.CertificateIssuer.Kind] == "":
		return fmt.Errorf("certificateIssuer.kind must be ClusterIssuer or Issuer, not %q", s.CertificateIssuer.Kind)
	case s.ParentGateway.HTTPSListener == "" || s.ParentGateway.HTTPListener == "":
		return errors.New("parentGateway must name both listeners, or a route would attach to the plain one too")
	}
	return nil
}
