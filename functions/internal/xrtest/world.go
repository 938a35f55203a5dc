// Package xrtest runs a function in process, the way Crossplane's reconciler
// calls it, against objects in memory. It is for quick tests of decisions; the
// render and end-to-end tests use the real Crossplane.
package xrtest

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/agentfold/agentfold/apis"
	"github.com/agentfold/agentfold/functions/internal/xr"
)

// maxPasses is how often Crossplane will call a function in one reconcile.
const maxPasses = 6

// World is a cluster in memory. Objects are known by "Kind/namespace/name", or
// "Kind/name".
type World struct {
	t testing.TB
	f xr.Func

	Objects map[string]*unstructured.Unstructured
	// Installed are the optional kinds that the cluster serves.
	Installed []string
}

// Offline returns a world with no cluster behind it, as crossplane render has.
func Offline(t testing.TB, f xr.Func) *World {
	return &World{t: t, f: f, Objects: map[string]*unstructured.Unstructured{}}
}

// Cluster returns a world with kube-system and these other namespaces.
func Cluster(t testing.TB, f xr.Func, namespaces ...string) *World {
	w := Offline(t, f)
	for _, name := range append(namespaces, "kube-system") {
		w.Put(`{apiVersion: v1, kind: Namespace, metadata: {name: "` + name + `"}}`)
	}
	return w
}

// Put creates or replaces the objects in a YAML stream.
func (w *World) Put(stream string) *World {
	w.t.Helper()
	for document := range strings.SplitSeq(stream, "\n---\n") {
		u := w.parse(document)
		w.Objects[keyOf(u)] = u
	}
	return w
}

// Settings puts the platform's EnvironmentConfig, with this data in flow style.
func (w *World) Settings(data string) *World {
	w.t.Helper()
	return w.Put(`{apiVersion: apiextensions.crossplane.io/v1beta1, kind: EnvironmentConfig, metadata: {name: agentfold}, data: ` + data + `}`)
}

// Set sets a field of an object to a YAML value, or removes it if that is empty.
func (w *World) Set(key, value string, path ...string) {
	w.t.Helper()
	u := w.Objects[key]
	if u == nil {
		w.t.Fatalf("there is no %s", key)
	}
	if value == "" {
		unstructured.RemoveNestedField(u.Object, path...)
		return
	}
	var parsed any
	w.must(yaml.Unmarshal([]byte(value), &parsed))
	w.must(unstructured.SetNestedField(u.Object, parsed, path...))
}

// Reconcile creates or updates an XR, with its XRD's defaults, and reconciles it
// once: it answers the function's look-ups, then applies what it desires.
func (w *World) Reconcile(manifest string) *Outcome {
	w.t.Helper()
	composite := w.parse(manifest)
	api := apis.All[slices.IndexFunc(apis.All, func(a apis.API) bool { return a.Kind == composite.GetKind() })]
	w.must(applyDefaults(api, composite))
	w.must(unstructured.SetNestedField(composite.Object, keyOf(composite), "metadata", "uid"))
	if before := w.Objects[keyOf(composite)]; before != nil && before.Object["status"] != nil {
		composite.Object["status"] = before.Object["status"]
	}
	w.Objects[keyOf(composite)] = composite

	out := newOutcome(w.t, w.call(w.request(api, composite)))
	if out.Fatal == "" {
		w.apply(composite, out)
	}
	return out
}

// Settle reconciles, with a provider that does as it is told, until nothing
// changes. The outcome is the last, with the warnings of all.
func (w *World) Settle(manifest string) *Outcome {
	w.t.Helper()
	var warnings []string
	for range 10 {
		before := w.snapshot()
		out := w.Reconcile(manifest)
		w.provide()
		warnings = append(warnings, out.Warnings...)
		if out.Fatal != "" || w.snapshot() == before {
			out.Warnings = warnings
			return out
		}
	}
	w.t.Fatal("the XR does not settle")
	return nil
}

func (w *World) request(api apis.API, composite *unstructured.Unstructured) *fnv1.RunFunctionRequest {
	composition, err := apis.Development.Composition(api)
	w.must(err)
	req := &fnv1.RunFunctionRequest{
		Meta: &fnv1.RequestMeta{Capabilities: []fnv1.Capability{
			fnv1.Capability_CAPABILITY_REQUIRED_RESOURCES, fnv1.Capability_CAPABILITY_REQUIRED_SCHEMAS,
		}},
		Input:    &structpb.Struct{},
		Observed: &fnv1.State{Composite: w.resource(composite), Resources: map[string]*fnv1.Resource{}},
	}
	w.must(req.Input.UnmarshalJSON(composition.Spec.Pipeline[0].Input.Raw))
	for key, u := range w.Objects {
		if controls(composite, u) {
			req.Observed.Resources[key] = w.resource(u)
		}
	}
	return req
}

func (w *World) call(req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	w.t.Helper()
	var asked *fnv1.Requirements
	for range maxPasses {
		rsp, err := xr.Server{Func: w.f}.RunFunction(w.t.Context(), proto.CloneOf(req))
		w.must(err)
		fatal := slices.ContainsFunc(rsp.GetResults(), func(r *fnv1.Result) bool { return r.GetSeverity() == fnv1.Severity_SEVERITY_FATAL })
		if fatal || proto.Equal(rsp.GetRequirements(), asked) {
			return rsp
		}
		asked = rsp.GetRequirements()
		req.RequiredResources, req.RequiredSchemas = map[string]*fnv1.Resources{}, map[string]*fnv1.Schema{}
		for name, selector := range asked.GetResources() {
			req.RequiredResources[name] = w.fetch(selector)
		}
		for name, selector := range asked.GetSchemas() {
			req.RequiredSchemas[name] = &fnv1.Schema{}
			if slices.Contains(w.Installed, selector.GetKind()) {
				req.RequiredSchemas[name].OpenapiV3 = &structpb.Struct{Fields: map[string]*structpb.Value{"type": structpb.NewStringValue("object")}}
			}
		}
	}
	w.t.Fatalf("the look-ups did not end within %d passes", maxPasses)
	return nil
}

func (w *World) fetch(selector *fnv1.ResourceSelector) *fnv1.Resources {
	keys := []string{join(selector.GetKind(), selector.GetNamespace(), selector.GetMatchName())}
	if selector.GetMatchName() == "" {
		prefix := keys[0]
		keys = slices.DeleteFunc(slices.Sorted(maps.Keys(w.Objects)), func(key string) bool { return !strings.HasPrefix(key, prefix) })
	}
	found := &fnv1.Resources{}
	for _, key := range keys {
		if u := w.Objects[key]; u != nil {
			found.Items = append(found.Items, w.resource(u))
		}
	}
	return found
}

func (w *World) parse(document string) *unstructured.Unstructured {
	w.t.Helper()
	u := &unstructured.Unstructured{}
	w.must(yaml.Unmarshal([]byte(document), u))
	return u
}

func (w *World) resource(u *unstructured.Unstructured) *fnv1.Resource {
	s, err := structpb.NewStruct(u.Object)
	w.must(err)
	return &fnv1.Resource{Resource: s}
}

func (w *World) snapshot() string {
	text, err := json.Marshal(w.Objects)
	w.must(err)
	return string(text)
}

func (w *World) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func keyOf(u *unstructured.Unstructured) string {
	return join(u.GetKind(), u.GetNamespace(), u.GetName())
}

func join(kind, namespace, name string) string {
	return strings.Replace(kind+"/"+namespace+"/"+name, "//", "/", 1)
}
