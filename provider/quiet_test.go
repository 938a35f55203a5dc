package provider

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	platform "github.com/agentfold/agentfold/apis/platform/v1alpha1"
)

// This client counts every update in the resource version, where an API server
// would hide those that change nothing.
func TestOnlyAChangedStatusIsSent(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := platform.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	a := &platform.LedgerAccess{ObjectMeta: metav1.ObjectMeta{Name: "lab"}}
	kube := quietClient{fake.NewClientBuilder().WithScheme(scheme).WithObjects(a).WithStatusSubresource(a).Build()}

	for _, c := range []struct {
		spend map[string]string
		sent  bool
	}{{nil, false}, {map[string]string{}, false}, {map[string]string{"small": "0.01"}, true}, {map[string]string{"small": "0.01"}, false}} {
		before := a.ResourceVersion
		a.Status.AtProvider.SpentUSDByModel = c.spend
		if err := kube.Status().Update(t.Context(), a); err != nil || (a.ResourceVersion != before) != c.sent {
			t.Errorf("spend %v: version %s became %s, with error %v", c.spend, before, a.ResourceVersion, err)
		}
	}
}
