package outlook

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestARevertAndItsUndoLeaveOneOpenFinding(t *testing.T) {
	const reverter = "dev/fieldwatch-plan"
	setHolders := func(s *stage, entries []metav1.ManagedFieldsEntry) {
		later()
		s.Edit(reverter, func(object *unstructured.Unstructured) { object.SetManagedFields(entries) }).Store()
	}
	check(t, map[string]story{
		"a hand-over": {
			func(s *stage) {
				pristine := s.Live.GetManagedFields()
				s.Set(dev, owned, "2").Store()
				edited := s.Live.GetManagedFields()
				setHolders(s, pristine)
				setHolders(s, edited)
				s.Scan()
			},
			[]string{"dev/edit modified .spec.a: overrides, surviving"},
		},
		"a restored value": {
			func(s *stage) {
				pristine := s.Live.GetManagedFields()
				s.Set(dev, owned, "2").Store()
				edited := s.Live.GetManagedFields()
				s.Set(reverter, owned, "1").Store()
				setHolders(s, pristine)
				s.Set(reverter, owned, "2").Store()
				setHolders(s, edited)
				s.Scan()
			},
			[]string{"dev/edit modified .spec.a: resolved", "dev/fieldwatch-plan modified .spec.a: overrides, surviving, 2 writes"},
		},
		"a removal": {
			func(s *stage) {
				s.Set(dev, free, "1").Store()
				edited := s.Live.GetManagedFields()
				s.Edit(reverter, func(object *unstructured.Unstructured) { unstructured.RemoveNestedField(object.Object, "spec", "c") }).Store()
				s.Set(reverter, free, "1").Store()
				setHolders(s, edited)
				s.Scan()
			},
			[]string{"dev/edit added .spec.c: resolved", "dev/fieldwatch-plan added .spec.c: stays, surviving"},
		},
	})
}
