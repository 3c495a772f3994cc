package logs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	podSelector      = "app.kubernetes.io/name=fieldwatch"
	container        = "fieldwatch"
	defaultNamespace = "fieldwatch"
	// rolloutTime is how far apart the replicas of one rollout may start.
	rolloutTime = 5 * time.Minute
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
		return Pods{Client: p.Client, Namespace: defaultNamespace}.List(ctx)
	case err != nil:
		return nil, fmt.Errorf("looking for fieldwatch's pods: %w", err)
	case len(list.Items) == 0:
		return nil, errors.New("found no pod labelled " + podSelector + "; install the chart, or give log files with -f")
	}
	return list.Items, nil
}

// Read reads all that the pods' logs still have, also from before a container's last restart.
// It reads them side by side, because a pod on a dead node takes long to fail. Only one call of found runs at a time.
func (p Pods) Read(ctx context.Context, found func(FoundRecord)) (Result, error) {
	pods, err := p.List(ctx)
	if err != nil {
		return Result{}, err
	}
	var mu sync.Mutex
	var readers sync.WaitGroup
	logs := make([]podLog, len(pods))
	for i := range pods {
		logs[i].pod = &pods[i]
		readers.Go(func() {
			p.readWhole(ctx, &logs[i], func(entry FoundRecord) {
				mu.Lock()
				defer mu.Unlock()
				found(entry)
			})
		})
	}
	readers.Wait()
	result := Result{Notes: lateStarts(logs)}
	for _, log := range logs {
		result.Add(log.skips)
		result.addSource("pod "+log.pod.Name, log.records, log.err)
	}
	return result, nil
}

// podLog is what came of reading one pod.
type podLog struct {
	pod     *corev1.Pod
	records int
	first   time.Time
	skips   Skips
	err     error
}

func (p Pods) readWhole(ctx context.Context, log *podLog, found func(FoundRecord)) {
	count := func(entry FoundRecord) {
		if log.records == 0 {
			log.first = entry.Time
		}
		log.records++
		found(entry)
	}
	status := &log.pod.Status
	if len(status.ContainerStatuses) > 0 && status.ContainerStatuses[0].RestartCount > 0 {
		log.skips, _ = p.ReadOne(ctx, log.pod, corev1.PodLogOptions{Previous: true}, count) // The node may have deleted it.
	}
	skips, err := p.stream(ctx, log.pod, corev1.PodLogOptions{}, count, func(Skips) {})
	log.skips.Add(skips)
	// A container that has not started has no log, and a node need not keep that of one that has ended.
	if status.Phase == corev1.PodRunning || status.Phase == corev1.PodUnknown {
		log.err = err
	}
}

// lateStarts names the replicas whose logs begin well after another's. The API server may have called only those.
func lateStarts(logs []podLog) (notes []string) {
	replicas := slices.DeleteFunc(slices.Clone(logs), func(log podLog) bool {
		return log.records == 0 || log.pod.Labels["app.kubernetes.io/component"] != "webhook"
	})
	slices.SortFunc(replicas, func(a, b podLog) int { return a.first.Compare(b.first) })
	for _, log := range replicas {
		if log.first.Sub(replicas[0].first) > rolloutTime {
			start := log.first.UTC().Format(time.RFC3339)
			notes = append(notes, "The log of pod "+log.pod.Name+" reaches back only to "+start+", so some earlier writes may be missing.")
		}
	}
	return notes
}

// ReadOne reads one pod's log.
func (p Pods) ReadOne(ctx context.Context, pod *corev1.Pod, options corev1.PodLogOptions, found func(FoundRecord)) (Skips, error) {
	skips, err := p.stream(ctx, pod, options, found, func(Skips) {})
	return skips, inPod(pod, err)
}

func inPod(pod *corev1.Pod, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("reading the log of pod %s/%s: %w", pod.Namespace, pod.Name, err)
}

func (p Pods) stream(
	ctx context.Context,
	pod *corev1.Pod,
	options corev1.PodLogOptions,
	found func(FoundRecord),
	lost func(Skips),
) (Skips, error) {
	options.Container = container
	log, err := p.Client.Pods(pod.Namespace).GetLogs(pod.Name, &options).Stream(ctx)
	if err != nil {
		return Skips{}, err
	}
	defer log.Close()
	return Follow(log, found, lost)
}
