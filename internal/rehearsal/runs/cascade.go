package runs

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/kinds"
	"github.com/fieldwatch/fieldwatch/policies"
)

// goneWith returns what goes when a resource changes, or is deleted if after is nil. It follows governing resources and
// owner references alike, to any depth.
func (f *Finder) goneWith(ctx context.Context, before, after *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	gone, isSeen := []*unstructured.Unstructured{before}, map[cluster.Key]bool{cluster.KeyOf(before): true}
	for i := 0; i < len(gone); i, after = i+1, nil {
		objects, err := f.goneDirectlyWith(ctx, gone[i], after)
		for _, object := range objects {
			if key := cluster.KeyOf(object); !isSeen[key] {
				gone, isSeen[key] = append(gone, object), true
			}
		}
		if err != nil {
			return gone[1:], err
		}
	}
	return gone[1:], nil
}

func (f *Finder) goneDirectlyWith(
	ctx context.Context, before, after *unstructured.Unstructured,
) (gone []*unstructured.Unstructured, _ error) {
	for _, o := range f.owners {
		objects, err := o.Uninstalls(ctx, before, after)
		if gone = append(gone, objects...); err != nil {
			return gone, err
		}
	}
	if after != nil {
		return gone, nil
	}
	for _, kind := range kindsThatMayDependOn(before) {
		objects, err := f.dependentsOf(ctx, before, kind)
		// Only a custom kind has a controller that may make it the owner of a claim, and only its own controller that of a governor.
		isLikely := !kinds.IsBuiltIn(cluster.KeyOf(before).GroupKind) && (kind == claimKind || kind.Group == before.GroupVersionKind().Group)
		if gone = append(gone, objects...); err != nil && (isLikely || !apierrors.IsForbidden(err)) {
			return gone, err
		}
	}
	return gone, nil
}

var (
	claimKind = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	governors = []policies.Governor{policies.Application, policies.HelmRelease, policies.Kustomization, policies.ManagedResource}
)

// kindsThatMayDependOn returns those that hold data, or that install what does. The kinds in between are found from there.
func kindsThatMayDependOn(object *unstructured.Unstructured) []schema.GroupKind {
	key := cluster.KeyOf(object)
	switch {
	case key.Kind == "Pod", kinds.IsBuiltIn(key.GroupKind) && key.Namespace == "": // A pod's own claims are ephemeral.
		return nil
	case kinds.IsBuiltIn(key.GroupKind):
		return []schema.GroupKind{claimKind}
	}
	dependents := []schema.GroupKind{claimKind}
	for _, governor := range governors {
		dependents = append(dependents, schema.ParseGroupKind(string(governor)))
	}
	if key.Namespace == "" {
		dependents = append(dependents, schema.GroupKind{Kind: "Namespace"}, schema.GroupKind{Kind: "PersistentVolume"})
	}
	return dependents
}

func (f *Finder) dependentsOf(
	ctx context.Context, object *unstructured.Unstructured, kind schema.GroupKind,
) (dependents []*unstructured.Unstructured, _ error) {
	candidates, err := cluster.ListOnce[metav1.PartialObjectMetadata](ctx, f.client, kind, object.GetNamespace())
	if cluster.IsAbsent(err) {
		return nil, nil
	}
	for _, candidate := range candidates {
		metadata := &candidate.Content.ObjectMeta
		depth, walkErr := f.depthBelow(ctx, metadata, object.GetUID(), nil)
		// The loss of a claim that the object itself owns is told with the object.
		if isToldAnyway := depth == 1 && kind == claimKind && object.GetNamespace() != ""; depth > 0 && !isToldAnyway {
			key := cluster.Key{GroupKind: kind, Namespace: metadata.Namespace, Name: metadata.Name}
			var dependent *unstructured.Unstructured
			if dependent, walkErr = f.client.Get(ctx, key, ""); walkErr == nil {
				dependents = append(dependents, dependent)
			}
		}
		if !cluster.IsAbsent(walkErr) {
			err = cmp.Or(err, walkErr)
		}
	}
	return dependents, err
}

// depthBelow follows owner references upwards. It returns 0 if they do not lead to the ancestor.
func (f *Finder) depthBelow(ctx context.Context, object *metav1.ObjectMeta, ancestor types.UID, path []types.UID) (int, error) {
	if slices.ContainsFunc(object.OwnerReferences, func(reference metav1.OwnerReference) bool { return reference.UID == ancestor }) {
		return len(path) + 1, nil
	}
	for _, reference := range object.OwnerReferences {
		key := cluster.Key{GroupKind: schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind(), Name: reference.Name}
		if key.Kind == "Pod" || slices.Contains(path, reference.UID) {
			continue
		}
		if f.client.IsNamespaced(key.GroupKind) {
			key.Namespace = object.Namespace
		}
		parent, err := cluster.GetOnce[metav1.PartialObjectMetadata](ctx, f.client, key)
		depth := 0
		if err == nil {
			depth, err = f.depthBelow(ctx, &parent.Content.ObjectMeta, ancestor, append(slices.Clip(path), reference.UID))
		}
		if depth > 0 || (err != nil && !cluster.IsAbsent(err)) {
			return depth, err
		}
	}
	return 0, nil
}
