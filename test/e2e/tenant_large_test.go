package e2e

import (
	"fmt"
	"strings"
	"testing"

	platform "github.com/agentfold/agentfold/apis/platform/v1alpha1"
)

func TestTheLargestTenantBecomesReady(t *testing.T) {
	t.Parallel()
	namespaces := make([]string, 256)
	for i := range namespaces {
		namespaces[i] = fmt.Sprint("tn-large-", i)
	}
	createNamespace(t, namespaces...)
	tenantReady(t, "tn-large", "quota: {cpu: 1, memory: 1Gi, pods: 9}, namespaces: ["+strings.Join(namespaces, ", ")+"]", 256)
	if keys := get[platform.Budget](t, "", "tn-large").Spec.ForProvider.Keys; len(keys) != 256 {
		t.Errorf("the account has %d keys", len(keys))
	}
	kubectl(t, "delete", "tenant", "tn-large", "--wait=false")
}
