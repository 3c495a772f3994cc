package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// maxSilence is how long a request may go unanswered before the feed counts as broken.
const maxSilence = 30 * time.Second

var errNoAnswer = errors.New("the API server does not answer")

// listWatcher is what the dynamic and the metadata client have in common.
type listWatcher[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// feed is an informer that knows whether it is up to date. An informer by
// itself retries some failures in silence, and keeps its objects when their CRD has gone.
type feed struct {
	cache.SharedIndexInformer
	name string
	// report is told each failure.
	report func(error)

	mu      sync.Mutex
	failure error
	// asked is when the oldest unanswered request was made, or zero.
	asked time.Time
}

func newFeed[List runtime.Object](name string, client listWatcher[List], item runtime.Object, emptyList List, report func(error)) *feed {
	f := &feed{name: name, report: report}
	f.SharedIndexInformer = cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			f.ask()
			list, err := client.List(ctx, options)
			if err != nil { // A list that works proves nothing yet: the watch may be forbidden.
				f.answer(ctx, err)
			}
			if apierrors.IsNotFound(err) {
				return emptyList.DeepCopyObject(), nil
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			f.ask()
			events, err := client.Watch(ctx, options)
			// A server that cannot start a watch with all objects says so, and is then asked for a list.
			if err == nil || options.SendInitialEvents == nil || (!apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err)) {
				f.answer(ctx, err)
			}
			return events, err
		},
	}, item, 0, nil)
	return f
}

func (f *feed) ask() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.asked.IsZero() {
		f.asked = time.Now()
	}
}

func (f *feed) answer(ctx context.Context, err error) {
	f.mu.Lock()
	f.asked, f.failure = time.Time{}, err
	f.mu.Unlock()
	if err != nil && ctx.Err() == nil {
		f.report(err)
	}
}

// err is nil while the CRD is absent: then there is nothing to read.
func (f *feed) err() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.failure != nil && !apierrors.IsNotFound(f.failure):
		return fmt.Errorf("watching %s: %w", f.name, f.failure)
	case !f.asked.IsZero() && time.Since(f.asked) > maxSilence:
		return fmt.Errorf("watching %s: %w", f.name, errNoAnswer)
	default:
		return nil
	}
}
