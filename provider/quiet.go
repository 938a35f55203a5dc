package provider

import (
	"context"
	"reflect"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// quietClient drops a status update that would change nothing. The managed
// reconciler ends every poll with one.
type quietClient struct{ client.Client }

func newQuietClient(config *rest.Config, o client.Options) (client.Client, error) {
	c, err := client.New(config, o)
	return quietClient{c}, err
}

func (c quietClient) Status() client.SubResourceWriter {
	return quietStatus{c.Client.Status(), c.Client}
}

type quietStatus struct {
	client.SubResourceWriter
	cache client.Reader
}

func (s quietStatus) Update(ctx context.Context, o client.Object, options ...client.SubResourceUpdateOption) error {
	cached := reflect.New(reflect.TypeOf(o).Elem()).Interface().(client.Object)
	if s.cache.Get(ctx, client.ObjectKeyFromObject(o), cached) == nil &&
		equality.Semantic.DeepEqual(statusOf(cached), statusOf(o)) && cached.GetResourceVersion() == o.GetResourceVersion() {
		return nil
	}
	return s.SubResourceWriter.Update(ctx, o, options...)
}

func statusOf(o client.Object) any {
	return reflect.ValueOf(o).Elem().FieldByName("Status").Interface()
}

// warningsOnly drops the events that say that all went well, of which a large
// Tenant would cause hundreds.
type warningsOnly struct{ event.Recorder }

func (r warningsOnly) Event(o runtime.Object, e event.Event) {
	if e.Type == event.TypeWarning {
		r.Recorder.Event(o, e)
	}
}

func (r warningsOnly) WithAnnotations(...string) event.Recorder { return r }
