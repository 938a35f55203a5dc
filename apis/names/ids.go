package names

import (
	"fmt"
	"strings"
)

// The gateway's Service, in a LanguageCluster's namespace.
const (
	Gateway     = "gateway"
	GatewayPort = 8000
)

// MaxID is the longest id, since an id is used as a label value.
const MaxID = 63

// ClaimID is the id of a claimed Tenant or LanguageCluster. The id of any
// other is its name, which has no dot, so the two cannot collide.
func ClaimID(namespace, name string) string { return namespace + "." + name }

// IsClaim reports whether id is a claim's.
func IsClaim(id string) bool { return strings.Contains(id, ".") }

// HomeNamespace is the namespace of the claim or LanguageCluster with this id.
func HomeNamespace(id string) string {
	namespace, _, _ := strings.Cut(id, ".")
	return namespace
}

// OwnAccount is the uncapped account of the LanguageCluster in a namespace.
// Its two dots keep it apart from every tenant's id.
func OwnAccount(namespace string) string { return namespace + ".cluster.own" }

// TenantConsent names the Consent that a tenant publishes.
func TenantConsent(id string) string { return "tenant." + id }

// ClusterConsent names the Consent that a LanguageCluster publishes.
func ClusterConsent(id string) string { return "cluster." + id }

// GatewayEndpoint is the in-cluster URL of the gateway in a namespace.
func GatewayEndpoint(namespace string) string {
	return fmt.Sprintf("http://%s.%s.svc.cluster.local:%d", Gateway, namespace, GatewayPort)
}
