package logs

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	podSelector      = "app.kubernetes.io/name=fieldwatch"
	container        = "fieldwatch"
	defaultNamespace = "fieldwatch"
	// relistInterval is how soon a follower notices a new pod.
	relistInterval = 2 * time.Second
)

// Pods are those of the chart: the webhook's, and the scan job's.
type Pods struct {
	Client corev1client.PodsGetter
	// Namespace may be empty, for any.
	Namespace string
}

// List returns an error if there are none.
func (p Pods) List(ctx context.Context) ([]corev1.Pod, error) {
	list, err := p.Client.Pods(p.Namespace).List(ctx, metav1.ListOptions{LabelSelector: podSelector})
	switch {
	case apierrors.IsForbidden(err) && p.Namespace == "":
		return Pods{p.Client, defaultNamespace}.List(ctx)
	case err != nil:
		return nil, fmt.Errorf("looking for fieldwatch's pods: %w", err)
	case len(list.Items) == 0:
		return nil, errors.New("found no pod labelled " + podSelector + "; install the chart, or give log files")
	}
	return list.Items, nil
}

// Read reads all that the pods' logs still have, also from before a container's last restart.
func (p Pods) Read(ctx context.Context, found func(Entry)) (Result, error) {
	pods, err := p.List(ctx)
	if err != nil {
		return Result{}, err
	}
	var result Result
	for i := range pods {
		pod, records := &pods[i], 0
		count := func(entry Entry) { records++; found(entry) }
		if len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].RestartCount > 0 {
			skips, _ := p.ReadOne(ctx, pod, corev1.PodLogOptions{Previous: true}, count) // The node may have deleted it.
			result.Add(skips)
		}
		// A container that has not started has no log, and neither has one whose node has gone.
		skips, err := p.ReadOne(ctx, pod, corev1.PodLogOptions{}, count)
		if err != nil && pod.Status.Phase == corev1.PodRunning {
			return Result{}, err
		}
		if result.Add(skips); records == 0 {
			result.Empty = append(result.Empty, "pod "+pod.Name)
		}
	}
	return result, nil
}

// ReadOne reads one pod's log.
func (p Pods) ReadOne(ctx context.Context, pod *corev1.Pod, options corev1.PodLogOptions, found func(Entry)) (skips Skips, err error) {
	options.Container = container
	log, err := p.Client.Pods(pod.Namespace).GetLogs(pod.Name, &options).Stream(ctx)
	if err == nil {
		defer log.Close()
		skips, err = Read(log, found)
	}
	if err != nil {
		return skips, fmt.Errorf("reading the log of pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return skips, nil
}

// Follow reads on from a time until ctx ends, through restarts and new pods. A
// record can come twice, and only one call of found or of failed runs at a time.
func (p Pods) Follow(ctx context.Context, since time.Time, found func(Entry), failed func(error)) {
	var mu sync.Mutex
	var readers sync.WaitGroup
	defer readers.Wait()
	// following has the pods that are being read, and resume where each of the others left off.
	following, resume := map[types.UID]bool{}, map[types.UID]time.Time{}
	follow := func(pod *corev1.Pod, from time.Time) {
		_, err := p.ReadOne(ctx, pod, corev1.PodLogOptions{Follow: true, SinceTime: &metav1.Time{Time: from}}, func(entry Entry) {
			mu.Lock()
			defer mu.Unlock()
			resume[pod.UID] = entry.Time
			found(entry)
		})
		mu.Lock()
		defer mu.Unlock()
		if delete(following, pod.UID); err != nil && ctx.Err() == nil {
			failed(err)
		}
	}
	for ticks := time.Tick(relistInterval); ctx.Err() == nil; {
		pods, err := p.List(ctx)
		mu.Lock()
		if err != nil && ctx.Err() == nil {
			failed(err)
		}
		for i := range pods {
			if pod := &pods[i]; pod.Status.Phase == corev1.PodRunning && !following[pod.UID] {
				from := since
				if following[pod.UID] = true; resume[pod.UID].After(since) {
					from = resume[pod.UID]
				}
				readers.Go(func() { follow(pod, from) })
			}
		}
		mu.Unlock()
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}
