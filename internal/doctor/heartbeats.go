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
	"github.com/fieldwatch/fieldwatch/policies"
)

// heartbeatSeconds covers two heartbeats.
const heartbeatSeconds = 11 * 60

func (e *examination) checkHeartbeats(ctx context.Context, inUse map[string]*policies.FieldPolicy) {
	latest, err := e.latestHeartbeats(ctx)
	if err != nil {
		e.say(Unknown, "owners", "", "Could not read the heartbeats, which name the owners' users: %v", err)
	}
	if len(latest) == 0 {
		return
	}
	seen := map[string][]string{}
	for _, pod := range slices.Sorted(maps.Keys(latest)) {
		totals := latest[pod]
		if totals.PoliciesUnreadable {
			e.say(Fault, "policies", e.kubectl("logs "+pod), "%s cannot read its policies, and judges by what it last had.", pod)
		}
		if totals.Dropped > 0 || totals.Errors > 0 {
			e.say(Warning, "records", e.kubectl("logs "+pod), "Since it started, %s has dropped %s and left %s unjudged.",
				pod, printable.Count(totals.Dropped, "record"), printable.Count(totals.Errors, "request"))
		}
		for _, user := range totals.OwnerUsers {
			if !slices.Contains(seen[user.Policy], user.User) {
				seen[user.Policy] = append(seen[user.Policy], user.User)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(inUse)) {
		e.checkOwner(inUse[name], seen[name])
	}
}

// latestHeartbeats returns those of the pods that it could read, also with an error.
func (e *examination) latestHeartbeats(ctx context.Context) (map[string]*record.Totals, error) {
	if e.deployment == nil {
		return nil, errors.New("the pods are not known")
	}
	pods, err := e.client.CoreV1().Pods(e.namespace).List(ctx,
		metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(e.deployment.Spec.Selector)})
	if err != nil {
		return nil, err
	}
	latest := map[string]*record.Totals{}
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
