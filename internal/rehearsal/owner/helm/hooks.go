package helm

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

const hookKey = "helm.sh/hook"

// hook is a manifest that Helm creates at some moments of a run, and the object of its name, if there is one.
type hook struct {
	*unstructured.Unstructured
	live *unstructured.Unstructured
	err  error
}

// listed reports whether one of a hook's annotations, which is a list with commas, has a word.
func (h *hook) listed(annotation, word string) bool {
	return slices.ContainsFunc(strings.Split(h.GetAnnotations()[annotation], ","), func(item string) bool {
		return strings.EqualFold(strings.TrimSpace(item), word)
	})
}

// isDeleted knows the default policy, and that Helm never deletes a CRD.
func (h *hook) isDeleted(when string) bool {
	const policyKey = "helm.sh/hook-delete-policy"
	_, hasPolicy := h.GetAnnotations()[policyKey]
	isByDefault := !hasPolicy && when == "before-hook-creation"
	return (isByDefault || h.listed(policyKey, when)) && h.GetKind() != apply.DefinitionKind.Kind
}

func (h *hook) weight() int {
	weight, _ := strconv.Atoi(h.GetAnnotations()["helm.sh/hook-weight"]) // Helm takes any other text for 0 too.
	return weight
}

// hooks returns the steps before and after the release's own.
func (u upgrade) hooks(ctx context.Context, manifests []*unstructured.Unstructured) (before, after []owner.Step) {
	event := "upgrade"
	if u.isInstall {
		event = "install"
	}
	var hooks []*hook
	for _, manifest := range manifests {
		h := &hook{Unstructured: manifest}
		if !u.program.Flags.SkipsHooks && (h.listed(hookKey, "pre-"+event) || h.listed(hookKey, "post-"+event)) {
			hooks = append(hooks, h)
		}
	}
	cluster.Concurrently(hooks, func(h *hook) bool {
		if h.GetName() != "" {
			h.live, h.err = u.cluster.Get(ctx, cluster.KeyOf(h.Unstructured), h.GetAPIVersion())
		}
		return true
	})
	slices.SortStableFunc(hooks, func(a, b *hook) int { return cmp.Or(a.weight()-b.weight(), cmp.Compare(a.GetName(), b.GetName())) })
	before = u.hooksAt("pre-"+event, hooks, u.made)
	return before, u.hooksAt("post-"+event, hooks, maps.Clone(u.made))
}

// hooksAt notes in isLeft whether each hook is still there afterwards.
func (u upgrade) hooksAt(moment string, hooks []*hook, isLeft map[cluster.Key]bool) (steps []owner.Step) {
	for _, h := range hooks {
		if !h.listed(hookKey, moment) {
			continue
		}
		step := u.creationStep(h.Unstructured)
		exists, hasRun := isLeft[step.Key]
		create := step.Action.(owner.Create)
		switch isInTheWay := exists || (!hasRun && h.live != nil); {
		case h.err != nil && !cluster.IsAbsent(h.err):
			step.Action = owner.Unknown{Why: reason.ForUnread("the object", h.err)}
		case h.GetName() == "" && u.needsName(h):
			step.Action = owner.Fail{Why: reason.Reason{Code: reason.HookNeedsName}}
		case h.live != nil && h.live.GetDeletionTimestamp() != nil:
			step.Action = owner.Unknown{Why: reason.Reason{Code: reason.HookLingers}}
		case h.isDeleted("before-hook-creation"), !isInTheWay:
			create.Replaces = h.live
			step.Action = create
		case !u.isServerSide():
			step.Action = owner.Fail{Why: reason.Reason{Code: reason.HookInTheWay}}
		}
		if h.GetName() != "" {
			isLeft[step.Key] = !h.isDeleted("hook-succeeded")
		}
		step.Hook, step.Name = moment, cmp.Or(step.Name, h.GetGenerateName())
		steps = append(steps, step)
	}
	return steps
}

// needsName is true if Helm applies or deletes a hook, which it does by the name in the manifest.
func (u upgrade) needsName(h *hook) bool {
	return u.isServerSide() || h.isDeleted("before-hook-creation") || h.isDeleted("hook-succeeded")
}

func hooksNote(count int) []reason.Reason {
	if count == 0 {
		return nil
	}
	return []reason.Reason{{Code: reason.HooksNotPreviewed, Count: count}}
}
