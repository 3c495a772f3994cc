package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/internal/logs"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

// heartbeatSeconds covers two heartbeats.
const heartbeatSeconds = 11 * 60

func (e *examination) checkHeartbeats(ctx context.Context, inUse map[string]*policies.FieldPolicy) {
	latest, err := e.latestHeartbeats(ctx)
	if err != nil {
		e.say(Unknown, "owners", "", "Could not read the heartbeats, which name the owners' users: %v", err)
		return
	}
	untrusted := map[string][]string{}
	for _, pod := range slices.Sorted(maps.Keys(latest)) {
		totals := latest[pod]
		if totals.PoliciesUnreadable {
			e.say(Fault, "policies", e.kubectl("logs "+pod), "%s cannot read the cluster's policies, and judges by what it last had.", pod)
		}
		if totals.Dropped > 0 || totals.Errors > 0 {
			e.say(Warning, "records", e.kubectl("logs "+pod), "Since it started, %s has dropped %s and left %s unjudged.",
				pod, printable.Count(totals.Dropped, "record"), printable.Count(totals.Errors, "request"))
		}
		for _, seen := range totals.OwnerUsers {
			if !seen.Trusted && !slices.Contains(untrusted[seen.Policy], seen.User) {
				untrusted[seen.Policy] = append(untrusted[seen.Policy], seen.User)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(inUse)) {
		e.checkOwner(inUse[name], untrusted[name])
	}
}

func (e *examination) checkOwner(policy *policies.FieldPolicy, untrusted []string) {
	switch isSet := len(policy.Resolved().Spec.Owner.Users) > 0; {
	case len(untrusted) > 0:
		e.say(Warning, "owners", e.ownerRemedy(policy, untrusted), "%s wrote under the name of %s's owner, and is not set as its user. Anyone can use that name, so check before you set it.",
			strings.Join(untrusted, ", "), policy.Name)
	case isSet:
		e.say(OK, "owners", "", "%s has its owner's users set, and nobody else was seen under the owner's name.", policy.Name)
	default:
		e.say(Warning, "owners", "", "%s has no owner's user set, so anyone can pass as the owner. None has been seen yet; check again after the owner has reconciled.", policy.Name)
	}
}

func (e *examination) ownerRemedy(policy *policies.FieldPolicy, users []string) string {
	if policy.UID != "" {
		return "kubectl edit fieldpolicy " + policy.Name + "   # add the user to spec.owner.users"
	}
	values := e.flagValues("owner-user")
	for _, user := range users {
		values = append(values, policy.Name+"="+user)
	}
	encoded, _ := json.Marshal(values) // Strings always encode.
	return e.helmUpgrade("--set-json", printable.Shell("policy.ownerUsers="+string(encoded)))
}

func (e *examination) latestHeartbeats(ctx context.Context) (map[string]*record.Totals, error) {
	if e.deployment == nil {
		return nil, errors.New("the pods are not known")
	}
	pods, err := e.client.CoreV1().Pods(e.namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(e.deployment.Spec.Selector)})
	if err != nil {
		return nil, err
	}
	latest := map[string]*record.Totals{}
	for i := range pods.Items {
		pod := &pods.Items[i]
		if pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil {
			continue
		}
		_, err := logs.Pods{Client: e.client.CoreV1()}.ReadOne(ctx, pod, corev1.PodLogOptions{SinceSeconds: new(int64(heartbeatSeconds))}, func(entry logs.Entry) {
			if entry.Event == record.Heartbeat && entry.Totals != nil {
				latest[pod.Name] = new(*entry.Totals)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	if len(latest) == 0 {
		return nil, errors.New("no running pod has logged one")
	}
	return latest, nil
}
