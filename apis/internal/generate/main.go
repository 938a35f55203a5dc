// Command generate writes what follows from the Go types: the provider's CRDs,
// XRDs, Compositions and the API reference. Run it with go generate ./apis.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/agentfold/agentfold/apis"
)

const header = "# Generated from the Go types by go generate ./apis. Do not edit.\n"

func main() {
	log.SetFlags(0)
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	crds, err := readCRDs("./agents/...", "./langop/...", "./platform/...", "./settings")
	if err != nil {
		return err
	}
	for name, crd := range crds {
		if crd.Spec.Group == "platform.agentfold.dev" {
			if err := write(filepath.Join("platform", "crds", name+".yaml"), crd); err != nil {
				return err
			}
		}
	}
	for _, api := range apis.All {
		if err := writeAPI(api, crds[api.Name()]); err != nil {
			return fmt.Errorf("%s: %w", api.Kind, err)
		}
	}
	return os.WriteFile(filepath.Join("..", "docs", "api.md"), reference(crds), 0o644)
}

func writeAPI(api apis.API, crd *extv1.CustomResourceDefinition) error {
	xrd, err := definition(api, crd)
	if err != nil {
		return err
	}
	if err := write(api.DefinitionFile(), xrd); err != nil {
		return err
	}
	composition, err := apis.Development.Composition(api)
	if err != nil {
		return err
	}
	return write(api.CompositionFile(), composition)
}

// readCRDs returns, by name, the CRD of every kind in some packages.
func readCRDs(packages ...string) (map[string]*extv1.CustomResourceDefinition, error) {
	args := []string{"crd:generateEmbeddedObjectMeta=true", "output:stdout"}
	for _, p := range packages {
		args = append(args, "paths="+p)
	}
	out, err := controllerGen(args...)
	if err != nil {
		return nil, err
	}
	crds := map[string]*extv1.CustomResourceDefinition{}
	for document := range bytes.SplitSeq(out, []byte("\n---\n")) {
		crd := &extv1.CustomResourceDefinition{}
		if err := yaml.Unmarshal(document, crd); err != nil {
			return nil, fmt.Errorf("cannot read controller-gen's output: %w", err)
		}
		crd.Annotations = nil
		crds[crd.Name] = crd
	}
	return crds, nil
}

func controllerGen(args ...string) ([]byte, error) {
	cmd := exec.Command("go", append([]string{"tool", "-modfile=../test/tools/controller-gen/go.mod", "controller-gen"}, args...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("controller-gen: %w", err)
	}
	return out, nil
}

func write(file string, object any) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	delete(fields, "status")
	text, err := yaml.Marshal(fields)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, append([]byte(header), text...), 0o644)
}
