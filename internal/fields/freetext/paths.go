package freetext

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
)

// WithheldItem stands in a path for a list item that is named by free text.
const WithheldItem = "[=" + Withheld + "]"

// PathBelow spells a path without its free text. The items of a set are their own names, so a custom kind's paths can have any text.
func (p Place) PathBelow(path fieldpath.Path) string {
	steps := ownership.PathOf(path)
	for i, step := range path {
		if step.FieldName != nil {
			p = p.Below(*step.FieldName)
		}
		if p.namesItemByFreeText(step) {
			steps[i] = WithheldItem
		}
	}
	return steps.String()
}

func (p Place) namesItemByFreeText(step fieldpath.PathElement) bool {
	switch {
	case step.Value != nil:
		return p.Has((*step.Value).Unstructured())
	case step.Key != nil:
		return slices.ContainsFunc(*step.Key, func(key value.Field) bool {
			return key.Value.IsString() && LooksLikeCredential(key.Value.AsString())
		})
	default:
		return false
	}
}
