package apply

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/openapi"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/fieldwatch/fieldwatch/internal/fields/shape"
)

// Kind knows how the API server merges the objects of one kind and version.
type Kind struct {
	shape.Type
	kind   schema.GroupVersionKind
	fields *managedfields.FieldManager
}

// NewKind takes a converter that knows the kind.
func NewKind(kind schema.GroupVersionKind, types managedfields.TypeConverter) (*Kind, error) {
	versions := oneVersion{}
	empty, _ := versions.New(kind) // It cannot fail.
	sample, err := types.ObjectToTyped(empty)
	if err != nil {
		return nil, fmt.Errorf("the cluster publishes no schema for %s", kind.Kind)
	}
	fields, err := managedfields.NewDefaultCRDFieldManager(types, versions, versions, versions, kind, kind.GroupVersion(), "", nil)
	if err != nil {
		return nil, err
	}
	return &Kind{Type: shape.Type{Schema: sample.Schema(), Ref: sample.TypeRef()}, kind: kind, fields: fields}, nil
}

// Schemas loads the cluster's OpenAPI schemas, each group version once. It is safe to share.
type Schemas struct {
	paths func() (map[string]openapi.GroupVersion, error)
	mutex sync.Mutex
	types map[schema.GroupVersion]func() (managedfields.TypeConverter, error)
}

// NewSchemas asks for nothing until a kind is needed.
func NewSchemas(client openapi.Client) *Schemas {
	return &Schemas{paths: sync.OnceValues(client.Paths), types: map[schema.GroupVersion]func() (managedfields.TypeConverter, error){}}
}

// Kind returns a kind as the cluster describes it.
func (s *Schemas) Kind(kind schema.GroupVersionKind) (*Kind, error) {
	version := kind.GroupVersion()
	s.mutex.Lock()
	if s.types[version] == nil {
		s.types[version] = sync.OnceValues(func() (managedfields.TypeConverter, error) { return s.load(version) })
	}
	load := s.types[version]
	s.mutex.Unlock()

	types, err := load()
	if err != nil {
		return nil, fmt.Errorf("reading the schema of %s: %w", version, err)
	}
	return NewKind(kind, types)
}

func (s *Schemas) load(version schema.GroupVersion) (managedfields.TypeConverter, error) {
	paths, err := s.paths()
	if err != nil {
		return nil, err
	}
	path := "apis/" + version.String()
	if !strings.Contains(version.String(), "/") {
		path = "api/" + version.String()
	}
	if paths[path] == nil {
		return nil, errors.New("the cluster does not publish it")
	}
	text, err := paths[path].Schema(runtime.ContentTypeJSON)
	if err != nil {
		return nil, err
	}
	var document struct {
		Components struct {
			Schemas map[string]*spec.Schema `json:"schemas"`
		} `json:"components"`
	}
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	return managedfields.NewTypeConverter(document.Components.Schemas, false)
}

// oneVersion lets the field manager take entries of other API versions as they are, because only
// the API server can convert an object. Kind.serverSide gives up where their paths do not fit.
type oneVersion struct{}

func (oneVersion) ConvertToVersion(object runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return object, nil
}

func (oneVersion) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object, nil
}

// Default leaves the defaults to the dry run.
func (oneVersion) Default(runtime.Object) {}

// The field manager calls neither of these.

func (oneVersion) Convert(_, _, _ any) error { return errors.ErrUnsupported }

func (oneVersion) ConvertFieldLabel(schema.GroupVersionKind, string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported
}
