package governor

import (
	"context"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/kinds"
	"github.com/fieldwatch/fieldwatch/internal/pattern"
)

// ignoredDifference is an item of an Application's ignoreDifferences.
type ignoredDifference struct {
	Group                 string   `json:"group"`
	Kind                  string   `json:"kind"`
	Namespace             string   `json:"namespace"`
	Name                  string   `json:"name"`
	JSONPointers          []string `json:"jsonPointers"`
	JQPathExpressions     []string `json:"jqPathExpressions"`
	ManagedFieldsManagers []string `json:"managedFieldsManagers"`
}

func (d *ignoredDifference) fits(live *unstructured.Unstructured) bool {
	isNamed := (d.Name == "" || d.Name == live.GetName()) && (d.Namespace == "" || d.Namespace == live.GetNamespace())
	return isNamed && pattern.Matches(d.Group, live.GroupVersionKind().Group) && pattern.Matches(d.Kind, live.GetKind())
}

// instanceRules returns the rules that Argo CD's own ConfigMap has for an object's kind.
func instanceRules(ctx context.Context, c *Cluster, namespace string, live *unstructured.Unstructured) (rules []ignoredDifference) {
	settings := get[corev1.ConfigMap](ctx, c, "ConfigMap", namespace, "argocd-cm")
	if settings == nil {
		return nil
	}
	kind := strings.TrimPrefix(live.GroupVersionKind().Group+"_"+live.GetKind(), "_")
	for _, key := range []string{"all", kind} {
		text, found := settings.content.Data["resource.customizations.ignoreDifferences."+key]
		rule := ignoredDifference{Group: "*", Kind: "*"}
		if found && yaml.Unmarshal([]byte(text), &rule) == nil {
			rules = append(rules, rule)
		}
	}
	return rules
}

var listIndex = regexp.MustCompile(`/\d+(/|$)`)

// respect adds what RespectIgnoreDifferences keeps.
func respect(rules []ignoredDifference, live *unstructured.Unstructured, terms *Terms) {
	isBuiltIn := kinds.IsBuiltIn(live.GroupVersionKind().GroupKind())
	for _, rule := range rules {
		terms.Ignored = append(terms.Ignored, rule.JSONPointers...)
		isIgnoredManager := func(entry metav1.ManagedFieldsEntry) bool {
			return slices.Contains(rule.ManagedFieldsManagers, entry.Manager) && entry.Subresource != "status"
		}
		switch {
		case len(rule.JQPathExpressions) > 0:
			terms.Unevaluated = "Argo CD respects ignored differences that jqPathExpressions name, which fieldwatch cannot evaluate."
		case slices.ContainsFunc(live.GetManagedFields(), isIgnoredManager):
			terms.Unevaluated = "Argo CD respects ignored differences that managedFieldsManagers name, which fieldwatch cannot evaluate."
		case !isBuiltIn && slices.ContainsFunc(rule.JSONPointers, listIndex.MatchString):
			terms.Unevaluated = "Argo CD respects an ignored difference inside a custom kind's list, and may then keep the whole list."
		}
	}
}
