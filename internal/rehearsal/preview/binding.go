package preview

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

const bindingLength = 10

// bindingOf ties consent to one edit. No fact may be a value that is withheld, because a digest would give a weak one away.
func bindingOf(facts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, facts...)))[:bindingLength]
}

// bind gives the object, its fields and its findings their bindings. The basis stands in for an object that has been deleted.
func (o *ObjectVerdict) bind(step *judgedStep, basis owner.Basis) {
	switch {
	case o.Verdict.Compare(Leaves) > 0:
		return
	case step.before != nil:
		o.Binding = bindingOf(step.before.GetUID(), versionOf(step.before), step.before.GetLabels())
	case basis.Name != "":
		o.Binding = bindingOf(step.Key, basis.Name)
	}
	ofPath := map[string]string{}
	if applied, isApply := step.Action.(*owner.Apply); isApply {
		live := applied.Rehearser.Open(applied.Live.Object)
		for _, fields := range [][]FieldEffect{o.Fields, o.IfForced} {
			for i, field := range fields {
				if field.Path != "" {
					fields[i].Binding = bindingOfField(applied, field.At, ValuesOf(live.At(field.At), nil))
					ofPath[field.Path] = fields[i].Binding
				}
			}
		}
	}
	for i, finding := range o.Findings {
		o.Findings[i].Binding = cmp.Or(ofPath[finding.Path], o.Binding)
	}
}

// bindingOfField changes with the field's value, with its holders, and once the owner has put back a field that was removed.
func bindingOfField(applied *owner.Apply, at fieldpath.Path, live Values) string {
	holders := applied.Ownership.Ledger.Holders(at)
	value := string(live.Live)
	if live.Withheld || live.IsFreeText || len(holders) == 0 {
		value = versionOf(applied.Live)
	}
	facts := []any{applied.Live.GetUID(), at.String(), value}
	for _, holder := range holders {
		facts = append(facts, holder.Manager, timeOf(holder.ManagedFieldsEntry))
	}
	return bindingOf(facts...)
}

// versionOf changes with each write to an object's content, and not with one to its status.
func versionOf(object *unstructured.Unstructured) string {
	if _, hasStatus := object.Object["status"]; !hasStatus {
		return object.GetResourceVersion()
	}
	version := fmt.Sprint(object.GetGeneration())
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource != "status" {
			version += fmt.Sprint(" ", entry.Manager, timeOf(entry))
		}
	}
	return version
}

func timeOf(entry metav1.ManagedFieldsEntry) int64 {
	return ptr.Deref(entry.Time, metav1.Time{}).Unix()
}
