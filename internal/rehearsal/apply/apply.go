// Package apply rehearses an owner's next apply. Each method is a pure function of the live object and the manifests,
// built on Kubernetes' own libraries, that gives the owner's request and a copy of what it makes of the object.
// The API server is sent that request as a dry run, and its answer outranks the copy.
package apply

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Intent is what an owner is about to do to one object.
type Intent struct {
	Method  policies.Method
	Manager string
	// Next is all that the owner sends. Last is what it sent before; a client-side method patches from it.
	Last, Next *unstructured.Unstructured
	// LastManifestIn, if set, is an annotation that a client-side owner reads in place of Last, and then writes.
	LastManifestIn string
	// Absorbs, if set, picks the entries that a server-side owner merges into its own before it applies.
	Absorbs func(*ownership.LedgerEntry) bool
	// Kept are the fields for which the owner sends what the live object has, whatever Next says.
	Kept []fieldpath.Path
	// Overwrites names the parts of metadata, such as "labels", in which a replace keeps nothing of the live object's.
	Overwrites []string
	// SentBefore has the last manifest's labels and annotations, under those words. A replace removes those that still have that value.
	SentBefore map[string]map[string]string
	// TriesFirst is true if a refusal of the apply stops the owner before it absorbs any entry.
	TriesFirst bool
	// IsPatchedIn is true if the owner patches in what its apply would change, but for the removal of labels and annotations.
	IsPatchedIn bool
	// IsStrict is true if the owner asks the API server to refuse unknown fields.
	IsStrict bool
	// IsGate is true in a gate, where even a request that changes nothing is tried.
	IsGate bool
	// IsUsersOwn is true if the user who asks is the one who will send it.
	IsUsersOwn bool
}

func (i Intent) refusesUnknownFields() bool {
	return i.IsStrict || i.Method.IsServerSide()
}

// OwnEntry names the entry of managedFields that the owner writes to.
func (i Intent) OwnEntry(apiVersion string) metav1.ManagedFieldsEntry {
	entry := metav1.ManagedFieldsEntry{Manager: i.Manager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: apiVersion}
	if i.Method.IsServerSide() {
		entry.Operation = metav1.ManagedFieldsOperationApply
	}
	return entry
}

// Forced returns the intent of an owner that sends the same manifest, and sets every field of it whoever holds that.
func (i Intent) Forced() Intent {
	i.IsGate = false
	switch i.Method {
	case policies.ServerSide:
		i.Method = policies.ServerSideForced
	case policies.TwoWay:
		i.Method = policies.ThreeWay
	}
	return i
}

// Outcome is what a method makes of an object, before the API server has its say.
type Outcome struct {
	// Object is what the owner would store. If there are conflicts, it is what force would give.
	// It is nil if the owner's own request is at fault.
	Object    *unstructured.Unstructured
	Conflicts []Conflict
	// Refusal says why the apply fails, other than for a conflict. It may quote values.
	Refusal error
	// Request is nil if the owner sends none, or if it first edits managedFields. It may be set beside an error.
	Request *Request
	// EditsEntries is true for that second case.
	EditsEntries bool
}

// Conflict is a field that an unforced apply would change, and that another entry holds.
type Conflict struct {
	Entry metav1.ManagedFieldsEntry
	At    fieldpath.Path
}

// Fails reports whether the apply stores nothing.
func (o Outcome) Fails() bool {
	return len(o.Conflicts) > 0 || o.Refusal != nil
}

// CarryOut changes neither the object nor the manifests. An error means that the outcome cannot be told.
func (k *Kind) CarryOut(live *unstructured.Unstructured, intent Intent) (Outcome, error) {
	if len(intent.Kept) > 0 && intent.Method != policies.NoMethod {
		next, err := k.withLiveValues(intent.Next, live, intent.Kept)
		if err != nil {
			return Outcome{}, err
		}
		intent.Next = next
	}
	if intent.IsPatchedIn && intent.Method != policies.NoMethod {
		intent.Next = WithStringDataEncoded(intent.Next).DeepCopy()
		intent.Next.SetLabels(overlaid(live.GetLabels(), intent.Next.GetLabels()))
		intent.Next.SetAnnotations(overlaid(live.GetAnnotations(), intent.Next.GetAnnotations()))
	}
	switch intent.Method {
	case policies.ServerSide, policies.ServerSideForced:
		return k.serverSide(live, intent)
	case policies.ThreeWay:
		return k.threeWay(live, intent)
	case policies.TwoWay:
		return twoWay(live, intent)
	case policies.Replace:
		return replace(live, intent), nil
	case policies.NoMethod:
		return Outcome{Object: live.DeepCopy()}, nil
	default:
		return Outcome{}, fmt.Errorf("unknown method %q", intent.Method)
	}
}
