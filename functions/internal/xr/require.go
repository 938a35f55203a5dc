package xr

import (
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Get looks an object up by name. Crossplane reconciles the XR whenever that
// object changes, so ask only for objects that rarely do.
func (p *Pass) Get(kind Kind, namespace, name string) Object {
	selector := &fnv1.ResourceSelector{Match: &fnv1.ResourceSelector_MatchName{MatchName: name}}
	if found := p.require(kind, namespace, name, selector); len(found) > 0 {
		return Object{found[0].GetResource()}
	}
	return Object{}
}

// List returns every object of a kind in a namespace, sorted by name.
func (p *Pass) List(kind Kind, namespace string) []Object {
	selector := &fnv1.ResourceSelector{Match: &fnv1.ResourceSelector_MatchLabels{MatchLabels: &fnv1.MatchLabels{}}}
	found := p.require(kind, namespace, "*", selector)
	objects := make([]Object, len(found))
	for i, r := range found {
		objects[i] = Object{r.GetResource()}
	}
	return objects
}

func (p *Pass) require(kind Kind, namespace, name string, selector *fnv1.ResourceSelector) []*fnv1.Resource {
	selector.ApiVersion, selector.Kind = kind.APIVersion, kind.Kind
	if namespace != "" {
		selector.Namespace = &namespace
	}
	// The key holds the whole selector, because Crossplane answers the first
	// pass from the previous reconcile's selectors of the same keys.
	k := key(kind.Kind, namespace, name)
	p.rsp.Requirements.Resources[k] = selector

	found, answered := p.req.GetRequiredResources()[k]
	p.pending = p.pending || !answered
	return found.GetItems()
}

// Offline reports whether this is a render with no cluster behind it, where a
// function assumes the best so as to show all that it would compose. Every real
// cluster has kube-system.
func (p *Pass) Offline() bool {
	return !p.Get(Namespace, "", metav1.NamespaceSystem).Exists()
}

// Installed reports whether the cluster serves a kind. Ask before looking up or
// composing an optional kind, which would otherwise fail the reconcile. Offline,
// every kind is taken to be installed.
func (p *Pass) Installed(kind Kind) bool {
	if p.Offline() {
		// Until kube-system is answered, a real cluster looks offline too.
		_, answered := p.req.GetRequiredResources()[key(Namespace.Kind, "", metav1.NamespaceSystem)]
		return answered || !p.Pending()
	}
	if p.rsp.Requirements.Schemas == nil {
		p.rsp.Requirements.Schemas = map[string]*fnv1.SchemaSelector{}
	}
	k := kind.APIVersion + "/" + kind.Kind
	p.rsp.Requirements.Schemas[k] = &fnv1.SchemaSelector{ApiVersion: kind.APIVersion, Kind: kind.Kind}

	schema, answered := p.req.GetRequiredSchemas()[k]
	p.pending = p.pending || !answered
	installed := len(schema.GetOpenapiV3().GetFields()) > 0
	if !installed {
		p.RecheckWithin(probeTTL)
	}
	return installed
}
