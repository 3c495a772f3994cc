package preview

import (
	"context"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// claimSource is where a volume's claim comes from: it is named, or a StatefulSet has one for each of its pods.
type claimSource struct {
	// name is that of the claim, or TEMPLATE-SET.
	name         string
	isPerPod     bool
	firstOrdinal int64
}

func (s claimSource) gives(claim string) bool {
	if !s.isPerPod {
		return claim == s.name
	}
	ordinal, isOfTemplate := ordinalIn(claim, s.name)
	return isOfTemplate && ordinal >= s.firstOrdinal
}

// storage is what a workload's containers mount.
type storage struct {
	sources []claimSource
	// traits are the mount paths and the images of the containers that mount a claim. A workload keeps some of them under a new name.
	traits []string
}

func (s storage) mounts(claim string) bool {
	return slices.ContainsFunc(s.sources, func(source claimSource) bool { return source.gives(claim) })
}

// storageOf takes nil, and an object that is no workload.
func storageOf(workload *unstructured.Unstructured) (s storage) {
	pod := podSpecOf(workload)
	if pod == nil {
		return s
	}
	sources := claimSourcesOf(workload, pod)
	for _, container := range containersOf(pod) {
		for volume, path := range mountPathsOf(container) {
			if source, isClaim := sources[volume]; isClaim {
				s.sources = append(s.sources, source)
				s.traits = append(s.traits, path, repositoryOf(container.Image))
			}
		}
	}
	return s
}

// claimSourcesOf returns them by the volumes' names. A StatefulSet's template takes the place of a volume of its name.
func claimSourcesOf(workload *unstructured.Unstructured, pod *corev1.PodSpec) map[string]claimSource {
	sources := map[string]claimSource{}
	for _, volume := range pod.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			sources[volume.Name] = claimSource{name: claim.ClaimName}
		}
	}
	if cluster.KeyOf(workload).GroupKind == statefulSetKind {
		for _, template := range apply.Typed[appsv1.StatefulSet](workload).Spec.VolumeClaimTemplates {
			name := template.Name + "-" + workload.GetName()
			sources[template.Name] = claimSource{name: name, isPerPod: true, firstOrdinal: ordinalsOf(workload).start}
		}
	}
	return sources
}

func mountPathsOf(container corev1.Container) map[string]string {
	paths := map[string]string{}
	for _, mount := range container.VolumeMounts {
		paths[mount.Name] = mount.MountPath
	}
	for _, device := range container.VolumeDevices {
		paths[device.Name] = device.DevicePath
	}
	return paths
}

// repositoryOf returns the last part of an image's name, as in postgres.
func repositoryOf(image string) string {
	name := image[strings.LastIndex(image, "/")+1:]
	return name[:strings.IndexAny(name+":", ":@")]
}

// mountCheck finds a workload that goes on, under its own name or another, without the claims that it has mounted.
func (r *judgedRun) mountCheck() stepCheck {
	before, after := make([]storage, len(r.steps)), make([]storage, len(r.steps))
	for i, step := range r.steps {
		if !step.isOneOff() {
			before[i], after[i] = storageOf(step.before), storageOf(step.after)
		}
	}
	isTakenOver := func(claim *metav1.ObjectMeta) bool {
		for i, step := range r.steps {
			if step.Namespace == claim.Namespace && after[i].mounts(claim.Name) && !before[i].mounts(claim.Name) {
				return true
			}
		}
		return false
	}
	return func(ctx context.Context, step *judgedStep) Findings {
		was, is, code := before[step.index], storageOf(step.after), reason.UnmountsClaims
		if _, isLeftBehind := step.Action.(owner.Keep); isLeftBehind || step.after == nil {
			is, code = storage{}, reason.AbandonsClaims
		}
		dropsSource := slices.ContainsFunc(was.sources, func(source claimSource) bool { return !slices.Contains(is.sources, source) })
		if !dropsSource || (code == reason.AbandonsClaims && !r.hasSuccessor(step.Namespace, was)) {
			return nil
		}
		names, err := claimsWhere(ctx, r.client, step.Namespace, func(claim *metav1.ObjectMeta) bool {
			return was.mounts(claim.Name) && !is.mounts(claim.Name) && !isTakenOver(claim)
		})
		findings := lossOf(code, names, err)
		if len(names) == 1 {
			findings[0].alsoAbout = cluster.Key{GroupKind: claimKind, Namespace: step.Namespace, Name: names[0]}
		}
		return findings
	}
}

// hasSuccessor reports whether the run creates a workload that looks like a deleted one under a new name.
func (r *judgedRun) hasSuccessor(namespace string, deleted storage) bool {
	isAlike := func(container corev1.Container) bool {
		traits := append(slices.Collect(maps.Values(mountPathsOf(container))), repositoryOf(container.Image))
		return slices.ContainsFunc(traits, func(trait string) bool { return slices.Contains(deleted.traits, trait) })
	}
	return slices.ContainsFunc(r.steps, func(step judgedStep) bool {
		applied, isApply := step.Action.(*owner.Apply)
		isFromFailedRun := isApply && len(applied.Attempted) > 0 && applied.Listing != owner.Listed
		isNew := step.before == nil || isFromFailedRun
		if !isNew || step.Namespace != namespace || step.isOneOff() {
			return false
		}
		pod := podSpecOf(step.after)
		return pod != nil && slices.ContainsFunc(pod.Containers, isAlike)
	})
}
