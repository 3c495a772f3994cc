package runs

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/input/manifest"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/helm"
)

// Desired are the owner's next manifests.
type Desired struct {
	manifests []Manifest
	// renderings have what Helm has said of those that it printed.
	renderings []*helm.Rendering
}

// Manifest is one object of --desired.
type Manifest struct {
	*unstructured.Unstructured
	// File is empty for standard input.
	File string
	// record is zero unless the input itself says whose the manifest is.
	record types.NamespacedName
	// isNeverHook is true if the input shows that the owner passes over the manifest's hook annotations.
	isNeverHook bool
}

// ReadDesired fails on any fault, because a field that is missing from a manifest would pass for an addition.
func ReadDesired(paths []string, stdin io.Reader) (*Desired, error) {
	return readManifests("--desired", paths, stdin)
}

// ReadBase is ReadDesired for the manifests that the owner has now.
func ReadBase(paths []string, stdin io.Reader) (*Desired, error) {
	return readManifests("--base", paths, stdin)
}

func readManifests(flag string, paths []string, stdin io.Reader) (*Desired, error) {
	var faults []error
	failed := func(name string, err error) { faults = append(faults, fmt.Errorf("%s %s: %w", flag, name, err)) }
	desired := &Desired{}
	for _, path := range paths {
		file := ""
		files := manifest.Files{Stdin: stdin, Opening: func(name string) { file = name }, Failed: failed}
		files.Each([]string{path}, func(source io.Reader) error { return desired.read(source, file) })
	}
	named := desired.records()
	isLoose := func(m Manifest) bool { return m.record.Name == "" }
	switch {
	case len(faults) > 0:
	case len(named) > 0 && slices.ContainsFunc(desired.manifests, isLoose):
		failed(strings.Join(paths, ", "), errors.New("it has both a dry run of Helm's and other manifests; preview them apart"))
	case len(named) == 0 && len(desired.manifests) == 0:
		failed(strings.Join(paths, ", "), errors.New("it has no object"))
	}
	return desired, errors.Join(faults[:min(len(faults), maxFaults)]...)
}

// DesiredOf returns the manifests of a dry run of Helm's.
func DesiredOf(rendering *helm.Rendering) (*Desired, error) {
	desired := &Desired{}
	return desired, desired.addRendering(rendering, "")
}

func (d *Desired) read(source io.Reader, file string) error {
	text, err := manifest.ReadText(source)
	if err != nil {
		return err
	}
	switch rendering, err := helm.ReadRendering(text); {
	case err != nil:
		return err
	case rendering != nil:
		return d.addRendering(rendering, file)
	default:
		return d.add(bytes.NewReader(text), Manifest{File: file})
	}
}

// addRendering takes a named release that has no object, because its upgrade deletes all.
func (d *Desired) addRendering(rendering *helm.Rendering, file string) error {
	d.renderings = append(d.renderings, rendering)
	first := len(d.manifests)
	err := d.add(strings.NewReader(rendering.Manifests), Manifest{File: file, record: rendering.Release})
	for i := first; i < len(d.manifests); i++ {
		d.manifests[i].isNeverHook = rendering.MarkListItem(d.manifests[i].Unstructured)
	}
	if rendering.Release.Name != "" && errors.Is(err, manifest.ErrNoObjects) {
		return nil
	}
	return err
}

func (d *Desired) add(text io.Reader, next Manifest) error {
	var fault error
	err := manifest.Read(text, func(json rawjson.Value) {
		var isManifest bool
		switch next.Unstructured, isManifest = owner.Decode(json.Text); {
		case !isManifest:
			fault = cmp.Or(fault, fmt.Errorf("a %s lacks its apiVersion", json.Get("kind").Str()))
		case isCopy(next.Unstructured) && next.record.Name == "":
			fault = cmp.Or(fault, fmt.Errorf("%s %w", cluster.KeyOf(next.Unstructured), errCopy))
		default:
			d.manifests = append(d.manifests, next)
		}
	})
	return cmp.Or(fault, err)
}

// records are those that the input names. It is the whole of each. They are none for nil.
func (d *Desired) records() (names []types.NamespacedName) {
	for _, rendering := range cmp.Or(d, &Desired{}).renderings {
		if rendering.Release.Name != "" {
			names = append(names, rendering.Release)
		}
	}
	return names
}

// isForRecord reports whether the manifests come from an owner that keeps a record of them, even if they do not name it.
func (d *Desired) isForRecord() bool {
	return len(d.renderings) > 0
}

// NamesOtherNamespaceThan is false for nil.
func (d *Desired) NamesOtherNamespaceThan(namespace string) bool {
	return d != nil && slices.ContainsFunc(d.manifests, func(m Manifest) bool {
		return cmp.Or(m.GetNamespace(), m.record.Namespace, namespace) != namespace
	})
}

const maxFaults = 5

var errCopy = errors.New("is a copy from a cluster, with its uid, resourceVersion or managedFields. " +
	"All that others wrote would pass for the owner's; " +
	"give the manifest that the owner sends, as `helm template` or `kustomize build` prints it")

func isCopy(object *unstructured.Unstructured) bool {
	return object.GetUID() != "" || object.GetResourceVersion() != "" || len(object.GetManagedFields()) > 0
}
