package gardener

import (
	"context"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// claimsGoneWith returns those of a StatefulSet's present pods, if its ManagedResource deletes claims.
func (o *Owner) claimsGoneWith(ctx context.Context, set *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	origin, hasOrigin := originOf(&ownership.Object{Annotations: set.GetAnnotations()})
	if !hasOrigin || !o.read(ctx, types.NamespacedName{Namespace: origin.Namespace, Name: origin.Name}).deletesClaims {
		return nil, nil
	}
	claims, spec := owner.Inventory{}, apply.Typed[appsv1.StatefulSet](set).Spec
	for _, template := range spec.VolumeClaimTemplates {
		for ordinal := range int(ptr.Deref(spec.Replicas, 1)) {
			name := template.Name + "-" + set.GetName() + "-" + strconv.Itoa(ordinal)
			claims[cluster.Key{GroupKind: schema.GroupKind{Kind: "PersistentVolumeClaim"}, Namespace: set.GetNamespace(), Name: name}] = ""
		}
	}
	return o.Existing(ctx, claims, func(*unstructured.Unstructured) bool { return false })
}
