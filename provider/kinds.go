package provider

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platform "github.com/agentfold/agentfold/apis/platform/v1alpha1"
)

// kindFinder tells the functions which optional kinds the cluster lacks. It polls,
// since watching every CRD would take more memory than all the rest.
type kindFinder struct {
	served discovery.ServerResourcesInterface
	every  time.Duration

	asked  time.Time
	absent []string
}

// report leaves the status as it is while the API server does not answer.
func (f *kindFinder) report(ctx context.Context, status *platform.ProviderConfigStatus) {
	if time.Since(f.asked) >= f.every {
		var absent []string
		for _, kind := range platform.OptionalKinds {
			list, err := f.served.ServerResourcesForGroupVersion(kind.APIVersion)
			if client.IgnoreNotFound(err) != nil {
				ctrl.LoggerFrom(ctx).Error(err, "Cannot tell whether a kind is installed", "kind", kind.Kind)
				return
			}
			if err != nil || !slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Kind == kind.Kind }) {
				absent = append(absent, kind.Kind)
			}
		}
		f.asked, f.absent = time.Now(), absent
	}
	status.AbsentKinds = slices.Clone(f.absent)
}
