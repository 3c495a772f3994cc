package upgrades

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
)

// edit is someone's change. It has no path if it is a deletion, and no value if it is a removal.
type edit struct {
	object
	path  []string
	value any
}

var editable = map[string]string{"ConfigMap": "data", "Secret": "data", "Part": "spec"}

func (s *story) client(o object) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(o.gvk())
	if !o.isNamespaced() {
		return objects.Resource(resource)
	}
	return objects.Resource(resource).Namespace(cmp.Or(o.namespace, s.namespace))
}

// live returns nil for an object that is gone, or on its way out.
func (s *story) live(o object) *unstructured.Unstructured {
	live, err := s.client(o).Get(s.Context(), o.name, metav1.GetOptions{})
	if err != nil || live.GetDeletionTimestamp() != nil {
		return nil
	}
	return live
}

// editSomething does nothing if admission refuses it.
func (s *story) editSomething() {
	e := edit{object: *s.chosen(func(o object) bool { return o.isNamespaced() && !o.isHook() })}
	if e.name == "" || s.live(e.object) == nil {
		return
	}
	live, within := s.live(e.object), editable[e.kind]
	var err error
	switch how := s.random.IntN(8); {
	case how == 0:
		err = s.client(e.object).Delete(s.Context(), e.name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
		if e.kind == "Job" && live.Object["spec"].(map[string]any)["ttlSecondsAfterFinished"] != nil {
			return // So would Kubernetes.
		}
	case how == 1:
		// Someone applies the object as it is, and so shares all of it.
		live.SetManagedFields(nil)
		_, _ = s.client(e.object).Apply(s.Context(), e.name, live, metav1.ApplyOptions{FieldManager: "ci"})
		return
	case e.kind == "Deployment":
		e.path, e.value = []string{"spec", pick(s, "replicas", "minReadySeconds")}, int64(7)
	case within == "" || how == 2:
		e.path, e.value = []string{"metadata", "labels", pick(s, "tier", "team")}, "theirs"
	case how == 3:
		e.path = []string{within, "a"}
	default:
		e.path, e.value = []string{within, pick(s, "a", "c")}, "aGFuZG1hZGU="
	}
	if e.path != nil {
		patch := map[string]any{}
		require.NoError(s, unstructured.SetNestedField(patch, e.value, e.path...))
		text, _ := json.Marshal(patch)
		_, err = s.client(e.object).Patch(s.Context(), e.name, types.MergePatchType, text, metav1.PatchOptions{FieldManager: "kubectl-patch"})
	}
	if err == nil {
		s.edits = append(s.edits, e)
		s.tell("edit %s %s %v", e.kind, e.name, e.path)
	}
}

func (s *story) stands(e edit) bool {
	live := s.live(e.object)
	if e.path == nil || live == nil {
		return e.path == nil && live == nil
	}
	value, _, _ := unstructured.NestedFieldNoCopy(live.Object, e.path...)
	return value == e.value
}

// holdings are the objects with data in them, by their UIDs.
func (s *story) holdings() map[types.UID]object {
	holdings := map[types.UID]object{}
	for _, o := range s.everMade {
		live := s.live(o)
		if live == nil {
			continue
		}
		hasObjects := false
		if o.kind == "CustomResourceDefinition" {
			parts, err := s.client(object{kind: "Part", of: o.name}).List(s.Context(), metav1.ListOptions{})
			hasObjects = err == nil && len(parts.Items) > 0
		}
		if hasObjects || o.kind == "Namespace" || strings.HasPrefix(o.kind, "PersistentVolume") {
			holdings[live.GetUID()] = o
		}
	}
	return holdings
}

// setAdmission turns on the policy, the dead webhook or neither, and waits until the API server has noticed.
func (s *story) setAdmission(which string) {
	_, err := cluster.Admin.Kubectl("", "label", "namespace", s.namespace, "--overwrite", "admission="+which)
	require.NoError(s, err)
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "probe", Labels: map[string]string{"checked": "yes"}}}
	require.NoError(s, testcluster.Poll(func() (bool, error) {
		_, err := cluster.Admin.Client.CoreV1().ConfigMaps(s.namespace).Create(s.Context(), probe, metav1.CreateOptions{DryRun: []string{"All"}})
		return (err == nil) == (which == "none"), nil
	}))
	s.tell("admission: %s", which)
}
