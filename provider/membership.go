package provider

import (
	"context"
	"fmt"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/agentfold/agentfold/apis/names"
	platform "github.com/agentfold/agentfold/apis/platform/v1alpha1"
)

var roleLabels = map[platform.Role]string{
	platform.RoleTenant:          names.LabelTenant,
	platform.RoleLanguageCluster: names.LabelCluster,
}

// memberships keeps namespaces' labels. It needs no ledger, and never polls.
type memberships struct {
	kube client.Client
	live client.Reader
}

func setupMemberships(mgr ctrl.Manager) error {
	k := memberships{mgr.GetClient(), mgr.GetAPIReader()}
	b, r := manage(mgr, &platform.NamespaceMembership{}, k, func(*platform.NamespaceMembership) time.Duration { return 0 })
	return b.Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(membershipsOf)).Complete(r)
}

func membershipsOf(_ context.Context, namespace client.Object) []reconcile.Request {
	var requests []reconcile.Request
	for role := range roleLabels {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Name: platform.MembershipName(namespace.GetName(), role)}})
	}
	return requests
}

// mark puts the membership on its namespace's metadata, and reports whether it
// was there already.
func mark(namespace *corev1.Namespace, p platform.MembershipParameters) bool {
	marked := namespace.Labels[roleLabels[p.Role]] == p.Owner
	metav1.SetMetaDataLabel(&namespace.ObjectMeta, roleLabels[p.Role], p.Owner)
	if p.Role == platform.RoleTenant {
		marked = marked && namespace.Annotations[names.AnnotationLastTenant] == p.Owner
		metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, names.AnnotationLastTenant, p.Owner)
	}
	return marked
}

func (k memberships) observe(ctx context.Context, m *platform.NamespaceMembership) (bool, error) {
	p, namespace := m.Spec.ForProvider, &corev1.Namespace{}
	switch err := k.kube.Get(ctx, client.ObjectKey{Name: p.Namespace}, namespace); {
	case apierrors.IsNotFound(err):
		if !p.CreateNamespace {
			m.SetConditions(missing(p))
		}
		return !p.CreateNamespace, nil
	case err != nil || !mark(namespace, p):
		return false, err
	}
	m.SetConditions(readiness(namespace))
	return true, nil
}

func (k memberships) apply(ctx context.Context, m *platform.NamespaceMembership) error {
	// The patch names only our own keys, so it disturbs no other writer's.
	p := m.Spec.ForProvider
	bare := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.Namespace}}
	namespace := bare.DeepCopy()
	mark(namespace, p)
	err := k.kube.Patch(ctx, namespace, client.MergeFrom(bare))
	if apierrors.IsNotFound(err) {
		if !p.CreateNamespace {
			m.SetConditions(missing(p))
			return nil
		}
		metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, platform.AnnotationCreatedBy, p.Owner)
		err = k.kube.Create(ctx, namespace)
	}
	if err != nil {
		return fmt.Errorf("cannot label namespace %s: %w", p.Namespace, err)
	}
	m.SetConditions(readiness(namespace))
	return nil
}

func missing(p platform.MembershipParameters) xpv2.Condition {
	return notReady("NamespaceMissing", fmt.Sprintf("Namespace %s does not exist. It joins when it is created.", p.Namespace))
}

func readiness(namespace *corev1.Namespace) xpv2.Condition {
	if namespace.DeletionTimestamp != nil {
		return notReady("NamespaceTerminating", fmt.Sprintf("Namespace %s is being deleted.", namespace.Name))
	}
	return xpv2.Available()
}

// remains asks the API server, since a cache that has not yet seen the label
// would leave it there for good.
func (k memberships) remains(ctx context.Context, m *platform.NamespaceMembership) (bool, error) {
	p, namespace := m.Spec.ForProvider, &corev1.Namespace{}
	if err := k.live.Get(ctx, client.ObjectKey{Name: p.Namespace}, namespace); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	_, labelled := namespace.Labels[roleLabels[p.Role]]
	return labelled || doomed(namespace, p), nil
}

func doomed(namespace *corev1.Namespace, p platform.MembershipParameters) bool {
	return p.DeleteNamespace && namespace.Annotations[platform.AnnotationCreatedBy] == p.Owner && namespace.DeletionTimestamp == nil
}

func (k memberships) remove(ctx context.Context, m *platform.NamespaceMembership) error {
	p := m.Spec.ForProvider
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.Namespace}}
	unlabel := fmt.Appendf(nil, `{"metadata":{"labels":{%q:null}}}`, roleLabels[p.Role])
	err := k.kube.Patch(ctx, namespace, client.RawPatch(types.MergePatchType, unlabel))
	if err == nil && doomed(namespace, p) {
		err = k.kube.Delete(ctx, namespace, client.Preconditions{UID: &namespace.UID})
	}
	return client.IgnoreNotFound(err)
}
