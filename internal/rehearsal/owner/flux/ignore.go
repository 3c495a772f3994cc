package flux

import (
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// ignoreRules are a Kustomization's spec.ignore, or those of a HelmRelease's drift detection.
type ignoreRules []struct {
	Paths  []string `json:"paths"`
	Target target   `json:"target"`
}

func (rules ignoreRules) addTo(settings *owner.Settings, live *unstructured.Unstructured) {
	for _, rule := range rules {
		fits, err := rule.Target.fits(live)
		if err != nil {
			settings.Unevaluated = reason.Reason{Code: reason.UnevaluatedRule, About: "an ignore rule", Message: err.Error()}
		}
		if fits {
			settings.Ignored = append(settings.Ignored, rule.Paths...)
		}
	}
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
