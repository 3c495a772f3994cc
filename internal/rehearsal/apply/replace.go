package apply

import (
	"maps"
	"net/http"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
)

// replace sends the manifest in place of the object's content. Unless it overwrites them,
// it keeps the live metadata, with the manifest's labels and annotations on top.
func replace(live *unstructured.Unstructured, intent Intent) Outcome {
	result, kept := intent.Next.DeepCopy(), live.DeepCopy()
	staying := func(markers map[string]string, where string) map[string]string {
		maps.DeleteFunc(markers, func(key, value string) bool {
			sent, wasSent := intent.SentBefore[where][key]
			return wasSent && sent == value
		})
		return markers
	}
	kept.SetLabels(overlaid(staying(live.GetLabels(), "labels"), result.GetLabels()))
	kept.SetAnnotations(overlaid(staying(live.GetAnnotations(), "annotations"), result.GetAnnotations()))
	kept.SetOwnerReferences(result.GetOwnerReferences())
	metadata, sent := kept.Object["metadata"].(shape.Tree), result.Object["metadata"].(shape.Tree)
	for _, part := range intent.Overwrites {
		metadata[part] = sent[part]
	}
	result.Object["metadata"] = metadata
	return Outcome{Object: result, Request: intent.sending(http.MethodPut, "", encode(result))}
}

func overlaid(below, above map[string]string) map[string]string {
	if below == nil {
		return above
	}
	maps.Copy(below, above)
	return below
}
