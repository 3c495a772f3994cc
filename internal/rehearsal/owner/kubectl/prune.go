package kubectl

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// prunedKinds are the namespaced ones that --prune looks at by default, less those that only controllers make.
var prunedKinds = []string{
	"PersistentVolumeClaim", "StatefulSet.apps", "Deployment.apps", "DaemonSet.apps", "CronJob.batch", "Job.batch",
	"Secret", "ConfigMap", "Service", "Ingress.networking.k8s.io",
}

const maxNamed = 20

// noteOnPruning names the applied objects in the run's namespace that the manifests lack. It passes over what cannot be listed.
func (o Owner) noteOnPruning(ctx context.Context, reading owner.Reading) []reason.Reason {
	inRun, hasBase := sets.New[cluster.Key](), false
	for _, present := range reading.Present {
		inRun.Insert(present.Key)
		hasBase = hasBase || present.Base.IsGiven
	}
	namespace := reading.Component.Namespace
	if !reading.IsGate || hasBase || namespace == "" || len(reading.Dropped) > 0 {
		return nil
	}
	names := slices.Concat(cluster.Concurrently(prunedKinds, func(name string) (lacking []string) {
		kind := schema.ParseGroupKind(name)
		resource, err := o.Cluster.Resource(kind, "")
		if err != nil {
			return nil
		}
		list, err := o.Cluster.Metadata.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil
		}
		for _, object := range list.Items {
			key := cluster.Key{GroupKind: kind, Namespace: namespace, Name: object.Name}
			if isApplied(&object.ObjectMeta) && !inRun.Has(key) {
				lacking = append(lacking, key.String())
			}
		}
		return lacking
	})...)
	if len(names) == 0 {
		return nil
	}
	return []reason.Reason{{Code: reason.PruneWouldDelete, About: printable.FirstOf(names, maxNamed)}}
}

func isApplied(object *metav1.ObjectMeta) bool {
	return object.Annotations[corev1.LastAppliedConfigAnnotation] != "" || object.Labels["applyset.kubernetes.io/part-of"] != ""
}
