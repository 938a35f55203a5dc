package xr

import (
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/runtime"
)

// encode converts a pointer to a struct to what a person would have written.
func encode(object any) (*structpb.Struct, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	prune(fields)
	return structpb.NewStruct(fields)
}

// prune drops what Go's zero values leave behind, which server-side apply would
// take as intent. Other empty objects stay: an empty selector selects all.
func prune(value any) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			prune(item)
		}
	case map[string]any:
		for name, field := range v {
			prune(field)
			if accidental(name, field) {
				delete(v, name)
			}
		}
	}
}

func accidental(name string, value any) bool {
	switch v := value.(type) {
	case nil:
		return true
	case map[string]any:
		return len(v) == 0 && (name == "metadata" || name == "resources" || name == "strategy")
	case int64:
		return v == 0 && name == "targetPort"
	case string:
		// A ResourceFieldSelector's, which is a struct and so never omitted.
		return v == "0" && name == "divisor"
	}
	return false
}
