package helm

import (
	"cmp"
	"context"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// doubtOfNewWebhooks finds a write that goes to a webhook which the run has just put in its way. No dry run reaches that webhook,
// and Helm neither waits for its pods nor tries again.
func (u upgrade) doubtOfNewWebhooks(ctx context.Context, steps []owner.Step) reason.Reason {
	for i, maker := range steps {
		if maker.Group != admissionv1.GroupName {
			continue
		}
		next, _ := maker.Sent()
		var live *unstructured.Unstructured
		if applied, isApply := maker.Action.(*owner.Apply); isApply {
			live = applied.Live
		}
		was, is := closedWebhooksOf(live), closedWebhooksOf(next)
		for j, step := range steps {
			isLater := j > i
			if maker.Hook == "" && step.Hook == "" {
				isLater = u.isSentAfterWebhooks(step.GroupKind, maker.Kind)
			}
			for _, name := range slices.Sorted(maps.Keys(is)) {
				if isLater && u.isSentTo(ctx, is[name], step) && !u.isSentTo(ctx, was[name], step) {
					return reason.Reason{Code: reason.BehindNewWebhook, About: name, Message: step.String()}
				}
			}
		}
	}
	return reason.Reason{}
}

// closedWebhooksOf returns those that refuse a write when they do not answer. The configuration may be nil.
func closedWebhooksOf(configuration *unstructured.Unstructured) map[string]admissionv1.ValidatingWebhook {
	if configuration == nil {
		return nil
	}
	closed := map[string]admissionv1.ValidatingWebhook{}
	// A mutating webhook has all that a validating one has.
	for _, webhook := range apply.Typed[admissionv1.ValidatingWebhookConfiguration](configuration).Webhooks {
		if ptr.Deref(webhook.FailurePolicy, admissionv1.Fail) == admissionv1.Fail {
			closed[webhook.Name] = webhook
		}
	}
	return closed
}

// isSentAfterWebhooks knows that Helm sends the kinds that it does not list last, by name. Helm 3 does not list the webhooks' kinds.
func (u upgrade) isSentAfterWebhooks(kind schema.GroupKind, webhooksKind string) bool {
	isHelm3 := u.rendering.isOfDryRun() && u.rendering.ApplyMethod == ""
	return !kinds.IsBuiltIn(kind) && (!isHelm3 || kind.Kind > webhooksKind)
}

// isSentTo goes by a webhook's rules and selectors. It takes its match conditions to be true.
func (u upgrade) isSentTo(ctx context.Context, webhook admissionv1.ValidatingWebhook, step owner.Step) bool {
	manifest, _ := step.Sent()
	operation := admissionv1.Create
	if _, isApply := step.Action.(*owner.Apply); isApply {
		operation = admissionv1.Update
	}
	resource := cmp.Or(u.cluster.Preferred(step.GroupKind).Name, kinds.Guess(step.WithVersion("v1")).Name)
	isCovered := slices.ContainsFunc(webhook.Rules, func(rule admissionv1.RuleWithOperations) bool {
		return isListed(rule.Operations, operation) && isListed(rule.APIGroups, step.Group) && isListed(rule.Resources, resource)
	})
	if !isCovered || manifest == nil || !selects(webhook.ObjectSelector, manifest.GetLabels()) {
		return false
	}
	if step.Namespace == "" {
		return true
	}
	namespace, err := cluster.GetOnce[struct{}](ctx, u.cluster, cluster.NamespaceKey(step.Namespace))
	if cluster.IsAbsent(err) {
		return selects(webhook.NamespaceSelector, labels.Set{corev1.LabelMetadataName: step.Namespace, "name": step.Namespace})
	}
	return err != nil || selects(webhook.NamespaceSelector, namespace.Metadata.Labels)
}

func isListed[T ~string](names []T, name T) bool {
	return slices.Contains(names, name) || slices.Contains(names, "*") || slices.Contains(names, "*/*")
}

func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return selector == nil || err != nil || parsed.Matches(set)
}
