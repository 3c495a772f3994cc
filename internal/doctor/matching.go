package doctor

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// watches applies the registration as the API server does.
// It reads that, and not the chart's values, because something may have rewritten it.
func (i *installation) watches(
	resource schema.GroupVersionResource,
	namespace string,
	namespaceLabels, objectLabels map[string]string,
) bool {
	scope := admissionv1.NamespacedScope
	if namespace == "" {
		scope = admissionv1.ClusterScope
	}
	return slices.ContainsFunc(i.webhooks, func(w admissionv1.ValidatingWebhook) bool {
		hasRule := slices.ContainsFunc(w.Rules, func(rule admissionv1.RuleWithOperations) bool {
			return (*rule.Scope == scope || *rule.Scope == admissionv1.AllScopes) && covers(&rule, resource)
		})
		hasNoNamespace := namespace == "" && !isNamespace(resource)
		return hasRule &&
			selects(w.ObjectSelector, objectLabels) && (hasNoNamespace || selects(w.NamespaceSelector, namespaceLabels))
	})
}

func (i *installation) hasRuleFor(resource schema.GroupVersionResource) bool {
	return slices.ContainsFunc(i.webhooks, func(w admissionv1.ValidatingWebhook) bool {
		return slices.ContainsFunc(w.Rules, func(rule admissionv1.RuleWithOperations) bool { return covers(&rule, resource) })
	})
}

func (i *installation) excludes(namespace string) bool {
	return slices.ContainsFunc(i.webhooks[0].NamespaceSelector.MatchExpressions, func(term metav1.LabelSelectorRequirement) bool {
		return term.Key == corev1.LabelMetadataName &&
			term.Operator == metav1.LabelSelectorOpNotIn &&
			slices.Contains(term.Values, namespace)
	})
}

// covers is false for the rule of the probe, which takes only creates.
func covers(rule *admissionv1.RuleWithOperations, resource schema.GroupVersionResource) bool {
	has := func(names []string, name string) bool {
		return slices.Contains(names, "*") || slices.Contains(names, name)
	}
	takesUpdates := slices.Contains(rule.Operations, admissionv1.Update) || slices.Contains(rule.Operations, admissionv1.OperationAll)
	return takesUpdates && has(rule.APIGroups, resource.Group) && has(rule.Resources, resource.Resource)
}

func selects(selector *metav1.LabelSelector, set map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(set))
}

func isNamespace(resource schema.GroupVersionResource) bool {
	return resource.GroupResource() == corev1.Resource("namespaces")
}

// isNeverSent covers what the API server exempts, and what the chart's match conditions leave out.
func isNeverSent(resource schema.GroupVersionResource) bool {
	return slices.Contains([]string{admissionv1.GroupName, "coordination.k8s.io", "events.k8s.io"}, resource.Group) ||
		(resource.Group == "" && (resource.Resource == "events" || resource.Resource == "nodes"))
}
