package owner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
)

var ruleKinds = []string{"Namespace", "LimitRange", "ResourceQuota", "StorageClass.storage.k8s.io"}

// ruleChange is a step's change of an object by which the API server admits others. Live is empty for a new one.
type ruleChange struct {
	cluster.Key
	live, next *unstructured.Unstructured
}

// ruleFor says what the change means for the dry run of a later step. It is zero if that shows the truth all the same.
func (c ruleChange) ruleFor(step Step) apply.ChangedRule {
	_, isNew := step.Action.(Create)
	isNewPod, isClaim := isNew && step.GroupKind.String() == "Pod", step.GroupKind.String() == "PersistentVolumeClaim"
	var mayAdmit, mayRefuse bool
	switch c.GroupKind.String() {
	case "Namespace":
		const level = "pod-security.kubernetes.io/enforce"
		mayRefuse = isNewPod && step.Namespace == c.Name && c.live.GetLabels()[level] != c.next.GetLabels()[level]
	case "LimitRange":
		isLimited := isNewPod || (isClaim && (limitsClaims(c.live) || limitsClaims(c.next)))
		mayRefuse = isLimited && step.Namespace == c.Namespace && differ(c, func(r corev1.LimitRange) any { return r.Spec })
	case "ResourceQuota":
		mayAdmit = step.Namespace == c.Namespace && differ(c, func(q corev1.ResourceQuota) any { return q.Spec })
	case "StorageClass.storage.k8s.io":
		mayAdmit = isClaim && differ(c, func(s storagev1.StorageClass) any { return s.AllowVolumeExpansion })
	}
	if !mayAdmit && !mayRefuse {
		return apply.ChangedRule{}
	}
	return apply.ChangedRule{Key: c.Key, MayRefuse: mayRefuse}
}

func limitsClaims(limits *unstructured.Unstructured) bool {
	return slices.ContainsFunc(apply.Typed[corev1.LimitRange](limits).Spec.Limits, func(limit corev1.LimitRangeItem) bool {
		return limit.Type == corev1.LimitTypePersistentVolumeClaim
	})
}

// differ compares a part of the two versions. What only the live one has may be a default.
func differ[T any](c ruleChange, part func(T) any) bool {
	return !equality.Semantic.DeepDerivative(part(apply.Typed[T](c.next)), part(apply.Typed[T](c.live)))
}
