package ownership

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
)

// Object is one version of a Kubernetes object.
type Object struct {
	APIVersion      string
	Kind            string
	Namespace       string
	Name            string
	UID             string
	ResourceVersion string
	// Created is the creationTimestamp as it is written, or empty.
	Created          string
	HasGeneratedName bool
	Labels           map[string]string
	Annotations      map[string]string
	// Controlled is true when an owner reference names a controller.
	Controlled bool
	Entries    []ParsedEntry

	// json is the whole object, or absent when only its metadata is known.
	json rawjson.Value
}

// Errors never quote the object: it may be a Secret.
var (
	errNotAnObject = errors.New("not a JSON object with metadata")
	errBadEntries  = errors.New("metadata.managedFields is malformed")
)

// Parse reads an object's metadata. The rest stays JSON, and is opened later
// only where it differs from another version.
func Parse(json rawjson.Value) (*Object, error) {
	object := &Object{json: json}
	err := errNotAnObject
	for key, value := range json.Members() {
		switch key {
		case "apiVersion":
			object.APIVersion = value.Str()
		case "kind":
			object.Kind = value.Str()
		case "metadata":
			err = object.parseMetadata(value)
		}
	}
	if err != nil {
		return nil, err
	}
	return object, nil
}

// FromObject is Parse for a decoded object.
func FromObject(object runtime.Object) (*Object, error) {
	encoded, err := json.Marshal(object)
	if err != nil {
		return nil, errors.New("cannot be encoded as JSON") // The encoder's error may quote a value.
	}
	value, err := rawjson.Index(string(encoded))
	if err != nil {
		return nil, err
	}
	return Parse(value)
}

func (o *Object) parseMetadata(metadata rawjson.Value) error {
	if !metadata.IsMap() {
		return errNotAnObject
	}
	var err error
	for key, value := range metadata.Members() {
		switch key {
		case "namespace":
			o.Namespace = value.Str()
		case "name":
			o.Name = value.Str()
		case "uid":
			o.UID = value.Str()
		case "resourceVersion":
			o.ResourceVersion = value.Str()
		case "creationTimestamp":
			o.Created = value.Str()
		case "generateName":
			o.HasGeneratedName = value.Str() != ""
		case "labels":
			o.Labels = stringMap(value)
		case "annotations":
			o.Annotations = stringMap(value)
		case "ownerReferences":
			for reference := range value.Items() {
				o.Controlled = o.Controlled || reference.Get("controller").Text == "true"
			}
		case "managedFields":
			o.Entries, err = parseEntries(value)
		}
	}
	return err
}

func stringMap(object rawjson.Value) map[string]string {
	result := map[string]string{}
	for key, value := range object.Members() {
		result[key] = value.Str()
	}
	return result
}

// FromMetadata returns an object whose values are unknown, as a metadata-only
// read gives it.
func FromMetadata(kind schema.GroupVersionKind, meta *metav1.ObjectMeta) *Object {
	object := &Object{
		APIVersion:      kind.GroupVersion().String(),
		Kind:            kind.Kind,
		Namespace:       meta.Namespace,
		Name:            meta.Name,
		UID:             string(meta.UID),
		ResourceVersion: meta.ResourceVersion,
		Labels:          meta.Labels,
		Annotations:     meta.Annotations,
		Controlled:      metav1.GetControllerOfNoCopy(meta) != nil,
	}
	for _, entry := range meta.ManagedFields {
		if entry.FieldsV1 != nil {
			object.Entries = append(object.Entries, entryOf(entry))
		}
	}
	sortEntries(object.Entries)
	return object
}

// GroupKind is the kind as policies name it: "Deployment.apps", or
// "ConfigMap" in the core group.
func (o *Object) GroupKind() string {
	return GroupKind(o.APIVersion, o.Kind)
}

// GroupKind joins a kind with the group of apiVersion.
func GroupKind(apiVersion, kind string) string {
	if group, _, grouped := strings.Cut(apiVersion, "/"); grouped {
		return kind + "." + group
	}
	return kind
}

// GetObjectKind makes an Object a runtime.Object, so that it can pass through
// the analysis package's public API without being parsed again.
func (o *Object) GetObjectKind() schema.ObjectKind {
	return &metav1.TypeMeta{APIVersion: o.APIVersion, Kind: o.Kind}
}

// DeepCopyObject returns the object itself, which nothing changes once it is parsed.
func (o *Object) DeepCopyObject() runtime.Object {
	return o
}

// IsSecret reports whether the object is a core Secret.
func (o *Object) IsSecret() bool {
	return o.Kind == "Secret" && !strings.Contains(o.APIVersion, "/")
}

// JSONAt returns the value that these map keys lead to. It is empty if there is none, or if only the metadata is known.
func (o *Object) JSONAt(keys ...string) string {
	return o.json.Get(keys...).Text
}

// Tracked reports whether the API server records who holds the object's fields.
func (o *Object) Tracked() bool {
	return len(o.Entries) > 0
}

func (o *Object) updaters() (count int) {
	for i := range o.Entries {
		if o.Entries[i].isUpdate() {
			count++
		}
	}
	return count
}

// HeldBy reports whether a matching manager holds any field.
func (o *Object) HeldBy(matches func(manager string) bool) bool {
	return slices.ContainsFunc(o.Entries, func(e ParsedEntry) bool { return matches(e.Manager) })
}

// Holders returns the managers that hold the field reached by these map keys.
func (o *Object) Holders(keys ...string) []string {
	holds := o.holds()
	for _, key := range keys {
		holds = holds.below(fieldPrefix + key)
	}
	return holds.managers()
}

// KeysAt returns those of the map that some keys lead to.
func (o *Object) KeysAt(keys ...string) (found []string) {
	for key := range o.json.Get(keys...).Members() {
		found = append(found, key)
	}
	return found
}
