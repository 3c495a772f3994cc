package cluster

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/fieldwatch/fieldwatch/policies"
)

// Watcher follows the cluster's policies and bindings, and keeps their status.
// When it cannot reach them, it carries on with what it has.
type Watcher struct {
	fallback *policies.Set
	client   dynamic.Interface
	log      logr.Logger

	policies, bindings, namespaces cache.SharedIndexInformer

	changed chan struct{}
	current atomic.Pointer[policies.Set]
	settled chan struct{}
	settle  func()
}

// NewWatcher returns a watcher that has only the fallback until it runs.
func NewWatcher(config *rest.Config, fallback *policies.Set, log logr.Logger) (*Watcher, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	informerFor := func(resource schema.GroupVersionResource) cache.SharedIndexInformer {
		return dynamicinformer.NewFilteredDynamicInformer(client, resource, "", 0, nil, nil).Informer()
	}
	w := &Watcher{
		fallback: fallback, client: client, log: log,
		policies:   informerFor(policyResource),
		bindings:   informerFor(bindingResource),
		namespaces: metadatainformer.NewFilteredMetadataInformer(metadataClient, namespaceResource, "", 0, nil, nil).Informer(),
		changed:    make(chan struct{}, 1),
		settled:    make(chan struct{}),
	}
	w.settle = sync.OnceFunc(func() { close(w.settled) })
	w.current.Store(fallback)
	return w, w.connect()
}

func (w *Watcher) connect() error {
	changed := func(any) { signal(w.changed) }
	handler := cache.ResourceEventHandlerFuncs{AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(_, object any) { changed(object) }}
	for _, informer := range []cache.SharedIndexInformer{w.policies, w.bindings} {
		if _, err := informer.AddEventHandler(handler); err != nil {
			return err
		}
	}
	onError := w.reportErrors()
	for _, informer := range w.informers() {
		if err := informer.SetWatchErrorHandler(onError); err != nil {
			return err
		}
	}
	return w.namespaces.SetTransform(keepLabels)
}

func (w *Watcher) informers() []cache.SharedIndexInformer {
	return []cache.SharedIndexInformer{w.policies, w.bindings, w.namespaces}
}

// reportErrors says once that the CRDs are absent, which is a fine way to run, and other errors once a minute.
func (w *Watcher) reportErrors() cache.WatchErrorHandler {
	absent, failing := &rate.Sometimes{First: 1}, &rate.Sometimes{Interval: time.Minute}
	return func(_ *cache.Reflector, err error) {
		w.settle()
		if apierrors.IsNotFound(err) {
			absent.Do(func() { w.log.Info("The FieldPolicy CRDs are not installed; using --policy until they are") })
			return
		}
		failing.Do(func() { w.log.Error(err, "Cannot watch the cluster's policies; carrying on with the last ones") })
	}
}

// Policies returns the policies in force now.
func (w *Watcher) Policies() *policies.Set {
	return w.current.Load()
}

// Settled is closed once the cluster's policies are loaded, or the first attempt has failed.
func (w *Watcher) Settled() <-chan struct{} {
	return w.settled
}

// Run follows the cluster until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	for _, informer := range w.informers() {
		go informer.RunWithContext(ctx)
	}
	// With half of the picture, objects would be judged by the wrong policy.
	if !cache.WaitForCacheSync(ctx.Done(), w.policies.HasSynced, w.bindings.HasSynced, w.namespaces.HasSynced) {
		return
	}
	// Status has its own goroutine, so that a slow API server delays no change.
	statusDue := make(chan struct{}, 1)
	go w.keepStatus(ctx, statusDue)
	for {
		w.current.Store(w.fallback.With(w.cached(), w.namespaceLabels))
		w.settle()
		signal(statusDue)
		select {
		case <-ctx.Done():
			return
		case <-w.changed:
		}
	}
}

func (w *Watcher) cached() policies.File {
	var objects []*unstructured.Unstructured
	for _, object := range append(w.policies.GetStore().List(), w.bindings.GetStore().List()...) {
		objects = append(objects, object.(*unstructured.Unstructured))
	}
	return Decode(objects)
}

func (w *Watcher) namespaceLabels(name string) map[string]string {
	if namespace, found, _ := w.namespaces.GetStore().GetByKey(name); found {
		return namespace.(*metav1.PartialObjectMetadata).Labels
	}
	return nil
}

func keepLabels(object any) (any, error) {
	if namespace, ok := object.(*metav1.PartialObjectMetadata); ok {
		namespace.Annotations, namespace.ManagedFields = nil, nil
	}
	return object, nil
}

func signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
