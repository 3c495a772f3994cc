package runs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/input/manifest"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// Manifest is one object of --desired.
type Manifest struct {
	*unstructured.Unstructured
	// File is empty for standard input.
	File string
}

// ReadDesired fails on any fault, because a field that is missing from a manifest would pass for an addition.
func ReadDesired(paths []string, stdin io.Reader) (manifests []Manifest, err error) {
	var faults []error
	failed := func(name string, err error) { faults = append(faults, fmt.Errorf("--desired %s: %w", name, err)) }
	for _, path := range paths {
		file := ""
		files := manifest.Files{Stdin: stdin, Opening: func(name string) { file = name }, Failed: failed}
		files.Read([]string{path}, func(json rawjson.Value) {
			object, isManifest := owner.Decode(json.Text)
			switch {
			case !isManifest:
				failed(cmp.Or(file, "standard input"), fmt.Errorf("a %s lacks its apiVersion", json.Get("kind").Str()))
			case isCopy(object):
				failed(cmp.Or(file, "standard input"), fmt.Errorf("%s %w", cluster.KeyOf(object), errCopy))
			default:
				manifests = append(manifests, Manifest{Unstructured: object, File: file})
			}
		})
	}
	if len(faults) == 0 && len(manifests) == 0 {
		failed(strings.Join(paths, ", "), errors.New("it has no object"))
	}
	return manifests, errors.Join(faults[:min(len(faults), maxFaults)]...)
}

const maxFaults = 5

var errCopy = errors.New("is a copy from a cluster, with its uid, resourceVersion or managedFields. " +
	"All that others wrote would pass for the owner's; " +
	"give the manifest that the owner sends, as `helm template` or `kustomize build` prints it")

func isCopy(object *unstructured.Unstructured) bool {
	return object.GetUID() != "" || object.GetResourceVersion() != "" || len(object.GetManagedFields()) > 0
}
