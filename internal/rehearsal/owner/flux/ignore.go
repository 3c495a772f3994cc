package flux

import (
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// ignoreRule is an item of a Kustomization's spec.ignore.
type ignoreRule struct {
	Paths  []string `json:"paths"`
	Target target   `json:"target"`
}

// target has regular expressions, and two selectors.
type target struct {
	Group              string `json:"group"`
	Version            string `json:"version"`
	Kind               string `json:"kind"`
	Namespace          string `json:"namespace"`
	Name               string `json:"name"`
	LabelSelector      string `json:"labelSelector"`
	AnnotationSelector string `json:"annotationSelector"`
}

func (t *target) fits(live *unstructured.Unstructured) (bool, error) {
	kind := live.GroupVersionKind()
	expressions := []string{t.Group, t.Version, t.Kind, t.Namespace, t.Name}
	for i, text := range []string{kind.Group, kind.Version, kind.Kind, live.GetNamespace(), live.GetName()} {
		if expressions[i] == "" {
			continue
		}
		matches, err := regexp.MatchString("^(?:"+expressions[i]+")$", text)
		if err != nil || !matches {
			return false, err
		}
	}
	byLabels, err := labels.Parse(t.LabelSelector)
	if err != nil {
		return false, err
	}
	byAnnotations, err := labels.Parse(t.AnnotationSelector)
	if err != nil {
		return false, err
	}
	return byLabels.Matches(labels.Set(live.GetLabels())) && byAnnotations.Matches(labels.Set(live.GetAnnotations())), nil
}
