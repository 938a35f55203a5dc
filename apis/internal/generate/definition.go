package main

import (
	"encoding/json"
	"errors"
	"strings"

	xpv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/agentfold/agentfold/apis"
)

// definition turns the CRD that controller-gen makes of a type into an XRD.
func definition(api apis.API, crd *extv1.CustomResourceDefinition) (*xpv1.CompositeResourceDefinition, error) {
	if crd == nil {
		return nil, errors.New("no Go type has this group and plural")
	}
	version := crd.Spec.Versions[0]
	root := version.Schema.OpenAPIV3Schema.DeepCopy()
	for _, crossplanes := range []string{"apiVersion", "kind", "metadata"} {
		delete(root.Properties, crossplanes)
	}
	schema, err := json.Marshal(root)
	if err != nil {
		return nil, err
	}

	xrd := &xpv1.CompositeResourceDefinition{
		// The v2 API has the same fields, but no claims.
		TypeMeta:   metav1.TypeMeta{APIVersion: xpv1.Group + "/v2", Kind: xpv1.CompositeResourceDefinitionKind},
		ObjectMeta: metav1.ObjectMeta{Name: api.Name()},
		Spec: xpv1.CompositeResourceDefinitionSpec{
			Group:                 api.Group,
			Names:                 crd.Spec.Names,
			Scope:                 new(xpv1.CompositeResourceScopeNamespaced),
			DefaultCompositionRef: &xpv1.CompositionReference{Name: api.Name()},
			Versions: []xpv1.CompositeResourceDefinitionVersion{{
				Name:                     version.Name,
				Served:                   true,
				Referenceable:            true,
				AdditionalPrinterColumns: version.AdditionalPrinterColumns,
				Schema:                   &xpv1.CompositeResourceValidation{OpenAPIV3Schema: runtime.RawExtension{Raw: schema}},
			}},
		},
	}
	if api.ClaimKind != "" {
		xrd.APIVersion = xpv1.SchemeGroupVersion.String()
		xrd.Spec.Scope = new(xpv1.CompositeResourceScopeLegacyCluster)
		xrd.Spec.ClaimNames = &extv1.CustomResourceDefinitionNames{Kind: api.ClaimKind, Plural: strings.ToLower(api.ClaimKind) + "s"}
	}
	return xrd, nil
}
