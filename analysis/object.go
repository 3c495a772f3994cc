package analysis

import (
	"fmt"
	"time"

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

func timeOf(entry ownership.Entry) time.Time {
	at, _ := time.Parse(time.RFC3339, entry.Time) // Some entries have none.
	return at.UTC()
}
