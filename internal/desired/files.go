// Package desired finds what an owner sends, in files, in Helm's releases and in
// last-applied annotations, and works out from the evidence how it sends it.
package desired

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/manifest"
	"github.com/fieldwatch/fieldwatch/internal/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/record"
)

// Key names an object in any API version.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// KeyOf returns the key of an object or a manifest.
func KeyOf(object *unstructured.Unstructured) Key {
	return Key{GroupKind: object.GroupVersionKind().GroupKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (k Key) String() string {
	return record.ObjectName(k.Kind, k.Namespace, k.Name)
}

// Manifest is one object of --desired.
type Manifest struct {
	*unstructured.Unstructured
	// File is empty for standard input.
	File string
}

// ReadFiles fails on any fault, because a field that is missing from a manifest would pass for an addition.
// It leaves out hooks and tests, which are no part of what an owner keeps applied.
func ReadFiles(paths []string, stdin io.Reader) (manifests []Manifest, err error) {
	var faults []error
	failed := func(name string, err error) { faults = append(faults, fmt.Errorf("--desired %s: %w", name, err)) }
	for _, path := range paths {
		file := ""
		files := manifest.Files{Stdin: stdin, Opening: func(name string) { file = name }, Failed: failed}
		files.Read([]string{path}, func(json rawjson.Value) {
			object, err := decode(json.Text)
			switch {
			case err != nil:
				failed(cmp.Or(file, "standard input"), fmt.Errorf("a %s lacks its apiVersion", json.Get("kind").Str()))
			case isCopy(object):
				failed(cmp.Or(file, "standard input"), fmt.Errorf("%s %w", KeyOf(object), errCopy))
			case !IsHook(object.GetAnnotations()):
				manifests = append(manifests, Manifest{Unstructured: object, File: file})
			}
		})
	}
	if len(faults) == 0 && len(manifests) == 0 {
		failed(strings.Join(paths, ", "), errors.New("it has no object, or only hooks"))
	}
	return manifests, errors.Join(faults[:min(len(faults), maxFaults)]...)
}

const maxFaults = 5

var (
	errCopy = errors.New("is a copy from a cluster, with its uid, resourceVersion or managedFields. " +
		"All that others wrote would pass for the owner's; " +
		"give the manifest that the owner sends, as `helm template` or `kustomize build` prints it")
	errNotAManifest = errors.New("not a manifest")
)

func isCopy(object *unstructured.Unstructured) bool {
	return object.GetUID() != "" || object.GetResourceVersion() != "" || len(object.GetManagedFields()) > 0
}

// IsHook reports whether an object's annotations make it a hook or a test of Helm's, or a hook of Argo CD's.
func IsHook(annotations map[string]string) bool {
	return annotations["helm.sh/hook"] != "" || annotations["argocd.argoproj.io/hook"] != ""
}

// decode hides the decoder's error, which would quote the manifest.
func decode(text string) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if object.UnmarshalJSON([]byte(text)) != nil || object.GetAPIVersion() == "" {
		return nil, errNotAManifest
	}
	return object, nil
}
