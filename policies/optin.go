package policies

import (
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
)

// OptInLabel is the key of the label by which the chart's default selectors opt namespaces and objects in.
const OptInLabel = "fieldwatch.dev/audit"

// OptInLabelsOf returns the labels that a selector asks for, as spec.optInLabels lists them.
func OptInLabelsOf(selector labels.Selector) (markers []string) {
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		switch requirement.Operator() {
		case selection.Exists:
			markers = append(markers, requirement.Key())
		case selection.Equals, selection.DoubleEquals, selection.In:
			for _, value := range requirement.ValuesUnsorted() {
				markers = append(markers, requirement.Key()+"="+value)
			}
		}
	}
	return markers
}

// IsOptInLabel reports whether a path names a label that opts this object in.
func (s *FieldPolicySpec) IsOptInLabel(object *ownership.Object, path ownership.Path) bool {
	if len(path) != 3 || path[0] != ".metadata" || path[1] != ".labels" {
		return false
	}
	key := strings.TrimPrefix(path[2], ".")
	value, isSet := object.Labels[key]
	optIn := Markers{Labels: s.OptInLabels}
	return isSet && (key == OptInLabel || optIn.AreOn(map[string]string{key: value}, nil))
}
