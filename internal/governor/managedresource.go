package governor

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/policies"
)

type managedResource struct {
	Spec struct {
		InjectLabels              map[string]string `json:"injectLabels"`
		ForceOverwriteLabels      bool              `json:"forceOverwriteLabels"`
		ForceOverwriteAnnotations bool              `json:"forceOverwriteAnnotations"`
	} `json:"spec"`
	Status struct {
		Resources []managedObject `json:"resources"`
	} `json:"status"`
}

// managedObject has the annotations of the object's manifest.
type managedObject struct {
	Kind        string            `json:"kind"`
	Namespace   string            `json:"namespace"`
	Name        string            `json:"name"`
	Annotations map[string]string `json:"annotations"`
}

func managedResourceTerms(ctx context.Context, c *Cluster, object Governed) (*Terms, *unstructured.Unstructured) {
	live := object.Live
	// The origin is NAMESPACE/NAME, after CLUSTER: if the ManagedResource may be in another cluster.
	origin := live.GetAnnotations()["resources.gardener.cloud/origin"]
	namespace, name, isMarked := strings.Cut(origin[strings.LastIndex(origin, ":")+1:], "/")
	if !isMarked {
		return nil, nil
	}
	terms := &Terms{}
	terms.Recreates, _ = strconv.ParseBool(object.annotation("resources.gardener.cloud/delete-on-invalid-update"))
	isImmutable, _, _ := unstructured.NestedBool(live.Object, "immutable")
	terms.Recreates = terms.Recreates || isImmutable

	managed := get[managedResource](ctx, c, string(policies.ManagedResource), namespace, name)
	if managed == nil {
		return terms, nil
	}
	listed := managed.content.Status.Resources
	index := slices.IndexFunc(listed, func(o managedObject) bool {
		return o.Kind == live.GetKind() && o.Namespace == live.GetNamespace() && o.Name == live.GetName()
	})
	if index >= 0 {
		terms.ManifestAnnotations = listed[index].Annotations
	}
	terms.AddedLabels = managed.content.Spec.InjectLabels
	if managed.content.Spec.ForceOverwriteLabels {
		terms.Overwrites = append(terms.Overwrites, "labels")
	}
	if managed.content.Spec.ForceOverwriteAnnotations {
		terms.Overwrites = append(terms.Overwrites, "annotations")
	}
	return terms, managed.resource
}
