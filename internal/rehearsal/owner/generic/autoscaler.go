package generic

import (
	"context"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/policies"
)

var autoscalerKind = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}

type autoscaler struct {
	Spec struct {
		ScaleTargetRef autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
	} `json:"spec"`
}

// Settings reads what a policy's own keys ask about: whether an autoscaler targets the object.
func (o Owner) Settings(ctx context.Context, present *owner.Present) owner.Settings {
	matters := slices.ContainsFunc(present.Ownership.Spec.Owner.Applies.Keeps, func(keep policies.Keep) bool {
		return keep.When == policies.WhenAutoscaled && pattern.Admits(keep.Kinds, present.GroupKind.String())
	})
	if !matters {
		return owner.Settings{}
	}
	autoscalers, err := cluster.ListOnce[autoscaler](ctx, o.Cluster, autoscalerKind, present.Namespace)
	if err != nil {
		return owner.Settings{Unevaluated: reason.ForUnread("HorizontalPodAutoscalers in "+present.Namespace, err)}
	}
	return owner.Settings{IsAutoscaled: slices.ContainsFunc(autoscalers, func(item *cluster.Decoded[autoscaler]) bool {
		target := item.Content.Spec.ScaleTargetRef
		return target.Name == present.Name && schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).GroupKind() == present.GroupKind
	})}
}
