package logs

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// relistInterval is how soon a follower notices a new pod.
const relistInterval = 2 * time.Second

// Follower is told what comes of following. Only one of its methods runs at a time.
type Follower interface {
	// Found may be given a record twice.
	Found(FoundRecord)
	Lost(Skips)
	Failed(error)
}

type following struct {
	pods    Pods
	since   time.Time
	readers sync.WaitGroup

	mu       sync.Mutex
	follower Follower
	// active has the pods that are being read, and resume where each has got to.
	active map[types.UID]bool
	resume map[types.UID]time.Time
}

// Follow reads on from a time until ctx ends, through restarts and new pods.
func (p Pods) Follow(ctx context.Context, since time.Time, follower Follower) {
	f := following{pods: p, since: since, follower: follower, active: map[types.UID]bool{}, resume: map[types.UID]time.Time{}}
	defer f.readers.Wait()
	ticks := time.Tick(relistInterval)
	for ctx.Err() == nil {
		f.startReaders(ctx)
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

func (f *following) startReaders(ctx context.Context) {
	pods, err := f.pods.List(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil && ctx.Err() == nil {
		f.follower.Failed(err)
	}
	for i := range pods {
		pod := &pods[i]
		if pod.Status.Phase != corev1.PodRunning || f.active[pod.UID] {
			continue
		}
		f.active[pod.UID] = true
		from := f.since
		if f.resume[pod.UID].After(from) {
			from = f.resume[pod.UID]
		}
		f.readers.Go(func() { f.read(ctx, pod, from) })
	}
}

func (f *following) read(ctx context.Context, pod *corev1.Pod, from time.Time) {
	found := func(entry FoundRecord) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.resume[pod.UID] = entry.Time
		f.follower.Found(entry)
	}
	lost := func(skips Skips) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.follower.Lost(skips)
	}
	_, err := f.pods.stream(ctx, pod, corev1.PodLogOptions{Follow: true, SinceTime: &metav1.Time{Time: from}}, found, lost)
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.active, pod.UID)
	if err != nil && ctx.Err() == nil {
		f.follower.Failed(inPod(pod, err))
	}
}
