package upgrades

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

// actAsOthers does what controllers and other teams would: it makes the sets' claims, releases volumes, and uses the CRDs.
func (s *story) actAsOthers() {
	for _, o := range s.chart {
		switch {
		case s.live(o) == nil:
		case o.kind == "StatefulSet":
			s.create(object{kind: "PersistentVolumeClaim", name: "data-" + o.name + "-0", namespace: o.namespace})
		case o.kind == "PersistentVolume" && !o.hasExtra:
			released := []byte(`{"status": {"phase": "Released"}}`)
			_, err := s.client(o).Patch(s.Context(), o.name, types.MergePatchType, released, metav1.PatchOptions{}, "status")
			require.NoError(s, err)
		case o.kind == "CustomResourceDefinition" && s.oneIn(2):
			s.create(object{kind: "Part", name: "theirs", of: o.name, hasExtra: true})
		}
	}
}

// create does nothing if the object exists, or cannot.
func (s *story) create(o object) {
	created := &unstructured.Unstructured{}
	require.NoError(s, yaml.Unmarshal([]byte(o.manifest()), created))
	_, _ = s.client(o).Create(s.Context(), created, metav1.CreateOptions{FieldManager: "another-team"})
}

// state is what can be lost although no object with data is deleted.
type state struct {
	// mounts has the claims that each workload mounts, under the name that it was born with.
	mounts map[string][]string
	// dangling are the ConfigMaps that a workload names and that do not exist, and configMaps those that do.
	dangling, configMaps []string
	// kept are the released volumes that are retained, and the Parts that have the extra field.
	kept []string
}

func (s *story) state() state {
	now := state{mounts: map[string][]string{}}
	for _, o := range s.everMade {
		live := s.live(o)
		switch {
		case live == nil:
		case o.kind == "ConfigMap":
			now.configMaps = append(now.configMaps, live.GetNamespace()+"/"+o.name)
		case o.kind == "Deployment", o.kind == "StatefulSet":
			now.addWorkload(s, o, live)
		case o.kind == "PersistentVolume":
			var volume corev1.PersistentVolume
			require.NoError(s, runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &volume))
			if volume.Status.Phase == corev1.VolumeReleased && volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
				now.kept = append(now.kept, o.name)
			}
		case o.kind == "CustomResourceDefinition":
			now.addParts(s, o, live)
		}
	}
	return now
}

func (now *state) addWorkload(s *story, o object, live *unstructured.Unstructured) {
	var workload appsv1.StatefulSet // It has all that is read of a Deployment.
	require.NoError(s, runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &workload))
	var claims []string
	for _, template := range workload.Spec.VolumeClaimTemplates {
		claims = append(claims, template.Name+"-"+o.name+"-0")
	}
	for _, volume := range workload.Spec.Template.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil {
			claims = append(claims, source.ClaimName)
		}
		if source := volume.ConfigMap; source != nil && s.live(object{kind: "ConfigMap", name: source.Name, namespace: o.namespace}) == nil {
			now.dangling = append(now.dangling, live.GetNamespace()+"/"+source.Name)
		}
	}
	claims = slices.DeleteFunc(claims, func(name string) bool {
		return s.live(object{kind: "PersistentVolumeClaim", name: name, namespace: o.namespace}) == nil
	})
	now.mounts[o.born] = append(now.mounts[o.born], claims...)
}

// addParts reads the stored schema too, because the API server starts to prune by it only a moment later.
func (now *state) addParts(s *story, crd object, live *unstructured.Unstructured) {
	parts, err := s.client(object{kind: "Part", of: crd.name}).List(s.Context(), metav1.ListOptions{})
	if err != nil || !strings.Contains(fmt.Sprint(live.Object["spec"]), "extra") {
		return
	}
	for _, part := range parts.Items {
		if extra, _, _ := unstructured.NestedString(part.Object, "spec", "extra"); extra != "" {
			now.kept = append(now.kept, crd.name+"/"+part.GetName())
		}
	}
}

// lossSince is empty if nothing has been lost.
func (s *story) lossSince(before state) string {
	now := s.state()
	for born, claims := range before.mounts {
		still, goesOn := now.mounts[born]
		for _, claim := range claims {
			if goesOn && !slices.Contains(still, claim) && !now.hasNewMountOf(claim, before) {
				return born + " has lost the claim " + claim
			}
		}
	}
	if i := slices.IndexFunc(now.dangling, func(name string) bool { return slices.Contains(before.configMaps, name) }); i >= 0 {
		return "the mounted ConfigMap " + now.dangling[i] + " is gone"
	}
	for _, name := range before.kept {
		_, part, isPart := strings.Cut(name, "/")
		isChartsWish := isPart && part != "theirs" && !slices.ContainsFunc(s.chart, func(o object) bool { return o.name == part && o.hasExtra })
		if !slices.Contains(now.kept, name) && !isChartsWish {
			return name + " has lost its data"
		}
	}
	return ""
}

func (now *state) hasNewMountOf(claim string, before state) bool {
	for born, claims := range now.mounts {
		if slices.Contains(claims, claim) && !slices.Contains(before.mounts[born], claim) {
			return true
		}
	}
	return false
}
