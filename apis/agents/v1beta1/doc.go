// Package v1beta1 defines the Tenant API.
//
// +groupName=agents.ctxmesh.ai
package v1beta1

import "k8s.io/apimachinery/pkg/runtime/schema"

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "agents.ctxmesh.ai", Version: "v1beta1"}
