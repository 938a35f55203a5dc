// Package apis lists Agentfold's APIs. The Go types in its subpackages are the
// one source of every schema; go generate writes the YAML beside them, and the
// API reference.
package apis

import (
	"embed"
	"path"
)

//go:generate go run ./internal/generate

// FS holds each API's definition.yaml and composition.yaml, in a folder named
// after its plural, and the provider's CRDs in platform/crds. The Compositions
// there are those of the Development release.
//
//go:embed */definition.yaml */composition.yaml platform/crds/*.yaml
var FS embed.FS

// API is one composite resource kind.
type API struct {
	Group, Version, Kind, Plural string
	// ClaimKind is empty for a namespaced kind, which needs no claim.
	ClaimKind string
	// Function is the package that composes it.
	Function string
}

// All lists the APIs.
var All = []API{
	{"agents.ctxmesh.ai", "v1beta1", "Tenant", "tenants", "TenantClaim", FunctionTenant},
	{"langop.io", "v1alpha1", "LanguageCluster", "languageclusters", "LanguageClusterClaim", FunctionLanguageCluster},
	{"langop.io", "v1alpha1", "LanguageModel", "languagemodels", "", FunctionLanguageCluster},
	{"langop.io", "v1alpha1", "LanguageAgent", "languageagents", "", FunctionLanguageCluster},
	{"langop.io", "v1alpha1", "LanguageTool", "languagetools", "", FunctionLanguageCluster},
	{"langop.io", "v1alpha1", "LanguagePersona", "languagepersonas", "", FunctionLanguageCluster},
}

// APIVersion is the apiVersion of the kind and of its claim.
func (a API) APIVersion() string { return a.Group + "/" + a.Version }

// Name is the name of the XRD and of its Composition.
func (a API) Name() string { return a.Plural + "." + a.Group }

// DefinitionFile is the XRD's path in FS.
func (a API) DefinitionFile() string { return path.Join(a.Plural, "definition.yaml") }

// CompositionFile is the Composition's path in FS.
func (a API) CompositionFile() string { return path.Join(a.Plural, "composition.yaml") }
