package preview

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
)

// podSpecPaths lead to the spec of a workload's pods. Any other kind is taken to have them where a Deployment does, if at all.
var podSpecPaths = map[string][]string{
	"Pod":           {"spec"},
	"CronJob.batch": {"spec", "jobTemplate", "spec", "template", "spec"},
}

// podSpecOf returns nil for nil, and for an object that runs no pods.
func podSpecOf(workload *unstructured.Unstructured) *corev1.PodSpec {
	if workload == nil {
		return nil
	}
	path, isSpecial := podSpecPaths[cluster.KeyOf(workload).GroupKind.String()]
	if !isSpecial {
		path = []string{"spec", "template", "spec"}
	}
	value, _, _ := unstructured.NestedFieldNoCopy(workload.Object, path...)
	content, _ := value.(map[string]any)
	if content["containers"] == nil {
		return nil
	}
	return new(apply.Typed[corev1.PodSpec](&unstructured.Unstructured{Object: content}))
}

func containersOf(pod *corev1.PodSpec) []corev1.Container {
	return slices.Concat(pod.InitContainers, pod.Containers)
}

// isOneOff is true of a step whose pods run once, and not again when they are replaced.
func (s *judgedStep) isOneOff() bool {
	return s.Hook != "" || s.GroupKind.String() == "Job.batch"
}
