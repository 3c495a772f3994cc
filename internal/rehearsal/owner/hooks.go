package owner

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
)

// hooksSoFar is what a run's hooks may have done before a step. No preview can tell what they really do.
type hooksSoFar struct {
	// pod names the first hook that runs a program.
	pod string
	// rights are those of the roles among the hooks.
	rights []rbacv1.PolicyRule
}

func (h *hooksSoFar) note(step Step, manifest *unstructured.Unstructured) {
	switch kind := step.GroupKind.String(); {
	case step.Hook == "":
	case (kind == "Job.batch" || kind == "Pod") && h.pod == "":
		h.pod = step.String()
	case step.Group == rbacv1.GroupName:
		h.rights = append(h.rights, apply.Typed[rbacv1.Role](manifest).Rules...)
	}
}

func (h *hooksSoFar) before(step Step) (pod string, mayDelete bool) {
	has := func(names []string, name string) bool {
		return slices.Contains(names, name) || slices.Contains(names, "*")
	}
	return h.pod, slices.ContainsFunc(h.rights, func(rule rbacv1.PolicyRule) bool {
		isOfKind := has(rule.APIGroups, step.Group) && has(rule.Resources, kinds.Guess(step.WithVersion("v1")).Name)
		return isOfKind && has(rule.Verbs, "delete") && (len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, step.Name))
	})
}
