package argocd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/policies"
)

// The annotations of a hook. Argo CD obeys Helm's too.
const (
	hookKey, policyKey         = "argocd.argoproj.io/hook", "argocd.argoproj.io/hook-delete-policy"
	helmHookKey, helmPolicyKey = "helm.sh/hook", "helm.sh/hook-delete-policy"
)

// phaseOf has the phase of a successful sync for each word in a hook's annotation.
var phaseOf = map[string]string{
	"PreSync": "PreSync", "pre-install": "PreSync", "pre-upgrade": "PreSync",
	"Sync":     "Sync",
	"PostSync": "PostSync", "post-install": "PostSync", "post-upgrade": "PostSync",
}

// IsHook takes Helm's hooks too, which Argo CD runs as its own.
func (*Owner) IsHook(annotations map[string]string) bool {
	helmHook := annotations[helmHookKey]
	return annotations[hookKey] != "" || (helmHook != "" && helmHook != "crd-install")
}

// hooks returns the steps before and after those of the Application's own objects.
func (o *Owner) hooks(ctx context.Context, manifests []*unstructured.Unstructured) (before, after []owner.Step) {
	for _, manifest := range manifests {
		annotations := manifest.GetAnnotations()
		words := wordsOf(cmp.Or(annotations[hookKey], annotations[helmHookKey]))
		i := slices.IndexFunc(words, func(word string) bool { return phaseOf[word] != "" })
		if i < 0 {
			continue
		}
		step := o.hookStep(ctx, manifest)
		if step.Hook = phaseOf[words[i]]; step.Hook == "PreSync" {
			before = append(before, step)
		} else {
			after = append(after, step)
		}
	}
	return before, after
}

// hookStep deletes what is left of the last sync, unless the hook's policy says otherwise.
func (o *Owner) hookStep(ctx context.Context, manifest *unstructured.Unstructured) owner.Step {
	ref, create := owner.NewCreate(o.Cluster, manifest)
	create.Method, create.Manager = policies.ThreeWay, manager
	step := owner.Step{Ref: ref, Action: create}
	if step.Name = cmp.Or(ref.Name, manifest.GetGenerateName()); ref.Name == "" {
		return step
	}
	deletions := wordsOf(manifest.GetAnnotations()[policyKey] + "," + manifest.GetAnnotations()[helmPolicyKey])
	isRemade := len(deletions) == 0 || slices.Contains(deletions, "BeforeHookCreation") || slices.Contains(deletions, "before-hook-creation")
	switch live, err := o.Cluster.Get(ctx, ref.Key, ref.APIVersion); {
	case cluster.IsAbsent(err):
	case err != nil:
		step.Action = owner.Unknown{Why: reason.ForUnread("the object", err)}
	case isRemade:
		create.Replaces = live
		step.Action = create
	default:
		create.Method = policies.ServerSideForced // It is applied over the old one, and this request meets the same validation.
		step.Action = create
	}
	return step
}

func wordsOf(list string) []string {
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}
