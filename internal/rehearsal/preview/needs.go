package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
)

var (
	configMapKind      = schema.GroupKind{Kind: "ConfigMap"}
	secretKind         = schema.GroupKind{Kind: "Secret"}
	serviceAccountKind = schema.GroupKind{Kind: "ServiceAccount"}
	priorityClassKind  = schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}
	runtimeClassKind   = schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}
)

// need is an object, or one key of its data, without which a pod does not start.
type need struct {
	cluster.Key
	dataKey string
}

// needCheck finds a step that takes away what the run's own next pods need.
func (r *judgedRun) needCheck() stepCheck {
	// neededBy has the indexes of the steps whose pods have a need, and lastStep that of an object's last one.
	neededBy, lastStep := map[need][]int{}, map[cluster.Key]int{}
	for i, step := range r.steps {
		lastStep[step.Key] = i
		if pod := podSpecOf(step.after); pod != nil {
			for n := range needsOfPod(step.Namespace, pod) {
				neededBy[n] = append(neededBy[n], i)
			}
		}
	}
	workloadsWith := func(n need, takenBy int) string {
		var names []string
		for _, i := range neededBy[n] {
			if step := &r.steps[i]; !step.isOneOff() || i > takenBy {
				names = append(names, step.String())
			}
		}
		return strings.Join(names, ", ")
	}
	return func(_ context.Context, step *judgedStep) (findings Findings) {
		i := step.index
		if step.before == nil || lastStep[step.Key] != i {
			return nil
		}
		if workloads := workloadsWith(need{Key: step.Key}, i); step.after == nil && workloads != "" {
			return found(Destroys, reason.Reason{Code: reason.DeletesNeeded, About: workloads})
		}
		stays := dataKeysOf(step.after)
		for _, key := range slices.Sorted(maps.Keys(dataKeysOf(step.before))) {
			if workloads := workloadsWith(need{Key: step.Key, dataKey: key}, i); !stays[key] && workloads != "" {
				findings = append(findings, found(Destroys, reason.Reason{Code: reason.RemovesNeededKey, About: key, Message: workloads})...)
			}
		}
		return findings
	}
}

// dataKeysOf returns those of a ConfigMap or a Secret, which may be nil.
func dataKeysOf(object *unstructured.Unstructured) map[string]bool {
	keys := map[string]bool{}
	if object == nil {
		return keys
	}
	for _, field := range []string{"data", "binaryData", "stringData"} {
		data, _ := object.Object[field].(map[string]any)
		for key := range data {
			keys[key] = true
		}
	}
	return keys
}

// podNeeds collects those of one pod.
type podNeeds struct {
	namespace string
	all       map[need]bool
}

func needsOfPod(namespace string, pod *corev1.PodSpec) map[need]bool {
	n := podNeeds{namespace: namespace, all: map[need]bool{
		{Key: cluster.Key{GroupKind: priorityClassKind, Name: pod.PriorityClassName}}:              true,
		{Key: cluster.Key{GroupKind: runtimeClassKind, Name: ptr.Deref(pod.RuntimeClassName, "")}}: true,
	}}
	n.add(serviceAccountKind, cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount), nil)
	for _, secret := range pod.ImagePullSecrets {
		n.add(secretKind, secret.Name, nil)
	}
	for _, volume := range pod.Volumes {
		n.addVolume(volume.VolumeSource)
	}
	for _, container := range containersOf(pod) {
		n.addEnvironment(container)
	}
	return n.all
}

func (n podNeeds) add(kind schema.GroupKind, name string, isOptional *bool, items ...corev1.KeyToPath) {
	if ptr.Deref(isOptional, false) {
		return
	}
	object := cluster.Key{GroupKind: kind, Namespace: n.namespace, Name: name}
	n.all[need{Key: object}] = true
	for _, item := range items {
		n.all[need{Key: object, dataKey: item.Key}] = true
	}
}

func (n podNeeds) addVolume(volume corev1.VolumeSource) {
	if source := volume.ConfigMap; source != nil {
		n.add(configMapKind, source.Name, source.Optional, source.Items...)
	}
	if source := volume.Secret; source != nil {
		n.add(secretKind, source.SecretName, source.Optional, source.Items...)
	}
	for _, projection := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if source := projection.ConfigMap; source != nil {
			n.add(configMapKind, source.Name, source.Optional, source.Items...)
		}
		if source := projection.Secret; source != nil {
			n.add(secretKind, source.Name, source.Optional, source.Items...)
		}
	}
}

func (n podNeeds) addEnvironment(container corev1.Container) {
	for _, from := range container.EnvFrom {
		if source := from.ConfigMapRef; source != nil {
			n.add(configMapKind, source.Name, source.Optional)
		}
		if source := from.SecretRef; source != nil {
			n.add(secretKind, source.Name, source.Optional)
		}
	}
	for _, variable := range container.Env {
		from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if source := from.ConfigMapKeyRef; source != nil {
			n.add(configMapKind, source.Name, source.Optional, corev1.KeyToPath{Key: source.Key})
		}
		if source := from.SecretKeyRef; source != nil {
			n.add(secretKind, source.Name, source.Optional, corev1.KeyToPath{Key: source.Key})
		}
	}
}
