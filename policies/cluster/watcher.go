package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/fieldwatch/fieldwatch/policies"
)

// Watcher follows the cluster's policies and bindings, and keeps their status.
// When it cannot reach them, it carries on with what it has.
type Watcher struct {
	client dynamic.Interface
	log    logr.Logger

	// mu guards the two parts of current. stored is empty until the cluster has been read.
	mu       sync.Mutex
	fallback *policies.Set
	stored   policies.File

	policies, bindings, namespaces *feed

	changed, statusDue chan struct{}
	current            atomic.Pointer[policies.Set]
	// inForce is what current was built from.
	inForce atomic.Pointer[generations]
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
	return newWatcher(client, metadataClient, fallback, log)
}

func newWatcher(client dynamic.Interface, metadataClient metadata.Interface, fallback *policies.Set, log logr.Logger) (*Watcher, error) {
	w := &Watcher{
		fallback:  fallback,
		client:    client,
		log:       log,
		changed:   make(chan struct{}, 1),
		statusDue: make(chan struct{}, 1),
		settled:   make(chan struct{}),
	}
	w.settle = sync.OnceFunc(func() { close(w.settled) })
	w.current.Store(fallback)
	report := w.reportErrors()
	w.policies = newFeed(policyResource.Resource, client.Resource(policyResource),
		&unstructured.Unstructured{}, &unstructured.UnstructuredList{}, report)
	w.bindings = newFeed(bindingResource.Resource, client.Resource(bindingResource),
		&unstructured.Unstructured{}, &unstructured.UnstructuredList{}, report)
	w.namespaces = newFeed(namespaceResource.Resource, metadataClient.Resource(namespaceResource),
		&metav1.PartialObjectMetadata{}, &metav1.PartialObjectMetadataList{}, report)
	return w, w.connect()
}

func (w *Watcher) connect() error {
	changed := func(any) { signal(w.changed) }
	handler := cache.ResourceEventHandlerFuncs{AddFunc: changed, DeleteFunc: changed, UpdateFunc: w.updated}
	_, policiesErr := w.policies.AddEventHandler(handler)
	_, bindingsErr := w.bindings.AddEventHandler(handler)
	err := errors.Join(
		policiesErr,
		bindingsErr,
		w.policies.SetTransform(decodeOnce),
		w.bindings.SetTransform(decodeOnce),
		w.namespaces.SetTransform(keepLabels),
	)
	for _, f := range w.feeds() {
		err = errors.Join(err, f.SetWatchErrorHandler(func(*cache.Reflector, error) {})) // The feed has reported it.
	}
	return err
}

// updated keeps each write of a status from rebuilding the whole set.
func (w *Watcher) updated(before, after any) {
	if was, is := before.(metav1.Object), after.(metav1.Object); was.GetUID() == is.GetUID() && was.GetGeneration() == is.GetGeneration() {
		signal(w.statusDue)
	} else {
		signal(w.changed)
	}
}

func (w *Watcher) feeds() []*feed {
	return []*feed{w.policies, w.bindings, w.namespaces}
}

// reportErrors says once that the CRDs are absent, which is a fine way to run, and other errors once a minute.
func (w *Watcher) reportErrors() func(error) {
	absent := &rate.Sometimes{First: 1}
	failing := &rate.Sometimes{Interval: time.Minute}
	return func(err error) {
		if apierrors.IsNotFound(err) {
			absent.Do(func() { w.log.Info("The FieldPolicy CRDs are not installed; using --policy until they are") })
			return
		}
		w.settle()
		failing.Do(func() { w.log.Error(err, "Cannot watch the cluster's policies; carrying on with the last ones") })
	}
}

// Err says why the policies in force may be out of date, and is nil while they are current.
func (w *Watcher) Err() error {
	return cmp.Or(w.policies.err(), w.bindings.err(), w.namespaces.err())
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
	for _, f := range w.feeds() {
		go f.RunWithContext(ctx)
	}
	// With half of the picture, objects would be judged by the wrong policy.
	if !cache.WaitForCacheSync(ctx.Done(), w.policies.HasSynced, w.bindings.HasSynced, w.namespaces.HasSynced) {
		return
	}
	// Status has its own goroutine, so that a slow API server delays no change.
	go w.keepStatus(ctx)
	for {
		start, file := time.Now(), w.cached()
		w.setStored(file)
		w.inForce.Store(generationsOf(file))
		w.settle()
		signal(w.statusDue)
		// A burst of changes is gathered, so that rebuilding takes a fifth of the time at most.
		time.Sleep(4 * time.Since(start))
		select {
		case <-ctx.Done():
			return
		case <-w.changed:
		}
	}
}

// SetFallback replaces the policies for objects that no binding matches.
func (w *Watcher) SetFallback(fallback *policies.Set) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fallback = fallback
	w.current.Store(w.fallback.With(w.stored, w.namespaceLabels))
}

func (w *Watcher) setStored(stored policies.File) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stored = stored
	w.current.Store(w.fallback.With(w.stored, w.namespaceLabels))
}

func (w *Watcher) cached() policies.File {
	var file policies.File
	for _, object := range append(w.policies.GetStore().List(), w.bindings.GetStore().List()...) {
		add(&file, object)
	}
	return file
}

func decodeOnce(object any) (any, error) {
	if stored, ok := object.(*unstructured.Unstructured); ok {
		stored.SetManagedFields(nil)
		return decode(stored), nil
	}
	return object, nil
}

// ClusterID returns the UID of the kube-system Namespace, or "" while that is not known.
func (w *Watcher) ClusterID() string {
	if namespace, found, _ := w.namespaces.GetStore().GetByKey(metav1.NamespaceSystem); found {
		return string(namespace.(metav1.Object).GetUID())
	}
	return ""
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
