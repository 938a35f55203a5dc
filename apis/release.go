package apis

import (
	"encoding/json"
	"fmt"
	"strings"

	xpv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/agentfold/agentfold/apis/settings"
)

// What a release publishes, each as a repository under its registry.
const (
	FunctionTenant          = "function-tenant"
	FunctionLanguageCluster = "function-languagecluster"
	Provider                = "provider-agentfold"
	Configuration           = "configuration-agentfold"
	GatewayImage            = "agentfold-gateway"
)

// Release is where, and under which tag, a build is published.
type Release struct {
	// Registry is a host and a path, such as registry.example/agentfold.
	Registry string
	Version  string
}

// Development is the release of a build that names none. Its host is reserved
// for examples, so it can never serve someone else's image.
var Development = Release{Registry: "registry.example/agentfold", Version: "v0.1.0"}

// Repository is the repository of a package or image.
func (r Release) Repository(name string) string { return r.Registry + "/" + name }

// Reference is the tagged reference of a package or image.
func (r Release) Reference(name string) string { return r.Repository(name) + ":" + r.Version }

// InstalledName is the name that Crossplane gives a package which it installs
// as a dependency: the repository's path as a DNS label.
func (r Release) InstalledName(name string) string {
	_, repository, _ := strings.Cut(r.Repository(name), "/")
	label := strings.NewReplacer("/", "-", ".", "-", "_", "").Replace(repository)
	return strings.Trim(label[:min(len(label), 63)], "-")
}

// Composition returns an API's Composition: one step, with the default settings
// as its input. It uses nothing that Crossplane 1.14 could not render.
func (r Release) Composition(a API) (*xpv1.Composition, error) {
	input, err := json.Marshal(settings.Defaults(r.Reference(GatewayImage)))
	if err != nil {
		return nil, fmt.Errorf("cannot encode the default settings: %w", err)
	}
	return &xpv1.Composition{
		TypeMeta:   metav1.TypeMeta{APIVersion: xpv1.SchemeGroupVersion.String(), Kind: xpv1.CompositionKind},
		ObjectMeta: metav1.ObjectMeta{Name: a.Name()},
		Spec: xpv1.CompositionSpec{
			CompositeTypeRef: xpv1.TypeReference{APIVersion: a.APIVersion(), Kind: a.Kind},
			Mode:             xpv1.CompositionModePipeline,
			Pipeline: []xpv1.PipelineStep{{
				Step:        "agentfold",
				FunctionRef: &xpv1.FunctionReference{Name: r.InstalledName(a.Function)},
				Input:       &runtime.RawExtension{Raw: input},
			}},
		},
	}, nil
}
