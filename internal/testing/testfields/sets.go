package testfields

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// SetOf returns the fields that an entry holds.
func SetOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	set := fieldpath.NewSet()
	must(set.FromJSON(strings.NewReader(entry.FieldsV1.GetRawString())))
	return set
}

// EncodeSet returns a set in the form in which an entry stores it.
func EncodeSet(set *fieldpath.Set) *metav1.FieldsV1 {
	return metav1.NewFieldsV1(string(value(set.ToJSON())))
}
