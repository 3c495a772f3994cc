package governor

import (
	"context"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/pattern"
	"github.com/fieldwatch/fieldwatch/policies"
)

type autoscaler struct {
	Spec struct {
		ScaleTargetRef autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
	} `json:"spec"`
}

func (c *Cluster) addAutoscaler(ctx context.Context, object Governed, terms *Terms) {
	kind := object.Live.GroupVersionKind().GroupKind()
	matters := slices.ContainsFunc(object.Spec.Owner.Applies.Keeps, func(keep policies.Keep) bool {
		return keep.When == policies.WhenAutoscaled && pattern.Admits(keep.Kinds, kind.String())
	})
	if !matters {
		return
	}
	autoscalers := list[autoscaler](ctx, c, "HorizontalPodAutoscaler.autoscaling", object.Live.GetNamespace())
	if autoscalers.err != nil {
		terms.Unevaluated = "The owner keeps the replica count if an autoscaler targets the object, and the autoscalers could not be read."
	}
	terms.IsAutoscaled = slices.ContainsFunc(autoscalers.items, func(item *decoded[autoscaler]) bool {
		target := item.content.Spec.ScaleTargetRef
		return target.Name == object.Live.GetName() && schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).GroupKind() == kind
	})
}
