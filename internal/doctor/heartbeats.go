package doctor

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/logs"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// heartbeatSeconds covers two heartbeats.
const heartbeatSeconds = 11 * 60

// heartbeats has the latest of each running pod, by the pod's name.
type heartbeats map[string]*record.Totals

func (h heartbeats) pods() []string { return slices.Sorted(maps.Keys(h)) }

// usersOf returns who has written under the name of a policy's owner.
func (h heartbeats) usersOf(policy string) (users []string) {
	for _, pod := range h.pods() {
		for _, seen := range h[pod].OwnerUsers {
			if seen.Policy == policy && !slices.Contains(users, seen.User) {
				users = append(users, seen.User)
			}
		}
	}
	return users
}

// podsBehind returns those that have yet to take up the files with this digest. A pod that cannot read them is not among them.
func (h heartbeats) podsBehind(digest string) []string {
	return slices.DeleteFunc(h.pods(), func(pod string) bool {
		return digest == "" || h[pod].PolicyDigest == digest || h[pod].PoliciesUnreadable
	})
}

func (e *examination) checkRecords(latest heartbeats) {
	for _, pod := range latest.pods() {
		if totals := latest[pod]; totals.Dropped > 0 || totals.Errors > 0 {
			e.say(Warning, "records", e.kubectl("logs "+pod), "Since it started, %s has dropped %s and left %s unjudged.",
				pod, printable.Count(totals.Dropped, "record"), printable.Count(totals.Errors, "request"))
		}
	}
}

// latestHeartbeats returns those of the pods that it could read, also with an error.
func (e *examination) latestHeartbeats(ctx context.Context) (heartbeats, error) {
	if e.deployment == nil {
		return nil, errors.New("the pods are not known")
	}
	pods, err := e.client.CoreV1().Pods(e.namespace).List(ctx,
		metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(e.deployment.Spec.Selector)})
	if err != nil {
		return nil, err
	}
	latest := heartbeats{}
	var faults []error
	for i := range pods.Items {
		pod := &pods.Items[i]
		if pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil {
			continue
		}
		recent := corev1.PodLogOptions{SinceSeconds: new(int64(heartbeatSeconds))}
		_, err := logs.Pods{Client: e.client.CoreV1()}.ReadOne(ctx, pod, recent, func(entry logs.FoundRecord) {
			if entry.Event == record.Heartbeat && entry.Totals != nil {
				latest[pod.Name] = new(*entry.Totals)
			}
		})
		faults = append(faults, err)
	}
	err = errors.Join(faults...)
	if err == nil && len(latest) == 0 {
		err = errors.New("no running pod has logged one")
	}
	return latest, err
}
