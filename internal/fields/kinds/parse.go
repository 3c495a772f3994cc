package kinds

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
)

// Parse takes an object as a client has it, and fills in the kind that clients leave empty.
// It returns nil for nil, and for a nil pointer too.
func Parse(object runtime.Object) (*ownership.Object, error) {
	if parsed, isParsed := object.(*ownership.Object); isParsed || object == nil {
		return parsed, nil
	}
	if value := reflect.ValueOf(object); value.Kind() == reflect.Pointer && value.IsNil() {
		return nil, nil
	}
	parsed, err := ownership.FromObject(object)
	if err != nil {
		return nil, fmt.Errorf("%T: %w", object, err)
	}
	if parsed.Kind == "" {
		kinds, _, err := scheme.Scheme.ObjectKinds(object)
		if err != nil {
			return nil, fmt.Errorf("%T %s has no kind; set it with SetGroupVersionKind", object, parsed.Name)
		}
		parsed.APIVersion, parsed.Kind = kinds[0].ToAPIVersionAndKind()
	}
	return parsed, nil
}
