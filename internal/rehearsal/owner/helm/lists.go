package helm

import (
	"maps"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/input/manifest"
)

var hasItems = regexp.MustCompile(`(?m)(^|[{,]\s*)"?items"?\s*:`).Match

// hookAnnotationsOfLists leaves any fault in the manifests to their reader.
func hookAnnotationsOfLists(manifests string) map[cluster.Key]map[string]string {
	ofItems := map[cluster.Key]map[string]string{}
	for document := range manifest.Documents(strings.NewReader(manifests)) {
		var list struct {
			Metadata metav1.ObjectMeta              `json:"metadata"`
			Items    []metav1.PartialObjectMetadata `json:"items"`
		}
		if !hasItems(document) || yaml.Unmarshal(document, &list) != nil {
			continue
		}
		maps.DeleteFunc(list.Metadata.Annotations, func(key, _ string) bool { return !strings.HasPrefix(key, hookKey) })
		for _, item := range list.Items {
			key := cluster.Key{GroupKind: item.GroupVersionKind().GroupKind(), Namespace: item.Namespace, Name: item.Name}
			ofItems[key] = list.Metadata.Annotations
		}
	}
	return ofItems
}

// MarkListItem makes a hook of an item of a List that is one. Helm goes by the List alone, so an item of any other List is never a hook.
func (r *Rendering) MarkListItem(object *unstructured.Unstructured) (isNeverHook bool) {
	ofList, isItem := r.hookAnnotations[cluster.KeyOf(object)]
	if ofList[hookKey] != "" {
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), ofList))
	}
	return isItem && ofList[hookKey] == ""
}
