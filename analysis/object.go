package analysis

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// parse returns nil for nil.
func parse(object runtime.Object) (*ownership.Object, error) {
	if parsed, ok := object.(*ownership.Object); ok || object == nil {
		return parsed, nil
	}
	parsed, err := ownership.FromObject(object)
	if err != nil {
		return nil, fmt.Errorf("%T: %w", object, err)
	}
	// Clients leave the kind of a typed object empty.
	if parsed.Kind == "" {
		kinds, _, err := scheme.Scheme.ObjectKinds(object)
		if err != nil {
			return nil, fmt.Errorf("%T %s has no kind; set it with SetGroupVersionKind", object, parsed.Name)
		}
		parsed.APIVersion, parsed.Kind = kinds[0].ToAPIVersionAndKind()
	}
	return parsed, nil
}

func identify(object *ownership.Object, spec *policies.FieldPolicySpec) Object {
	return Object{
		APIVersion: object.APIVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name,
		UID: object.UID, ResourceVersion: object.ResourceVersion, Component: spec.ComponentOf(object),
	}
}

func ownerOf(object *ownership.Object, owner *policies.Owner) Owner {
	return Owner{Present: object.HeldBy(owner.HasManager), Applied: ownerApplied(object, owner)}
}

// ownerApplied takes the oldest apply, because each of the owner's managers may send other fields.
func ownerApplied(object *ownership.Object, owner *policies.Owner) time.Time {
	var times []time.Time
	for _, entry := range object.Entries {
		if owner.HasManager(entry.Manager) && entry.Operation == string(metav1.ManagedFieldsOperationApply) && entry.Subresource == "" {
			times = append(times, timeOf(entry))
		}
	}
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func timeOf(entry ownership.Entry) time.Time {
	at, _ := time.Parse(time.RFC3339, entry.Time) // Some entries have none.
	return at.UTC()
}
