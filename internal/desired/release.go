package desired

import (
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/manifest"
	"github.com/fieldwatch/fieldwatch/internal/rawjson"
)

// What Helm adds to each manifest that it sends.
const (
	helmLabel           = "app.kubernetes.io/managed-by"
	releaseNameKey      = "meta.helm.sh/release-name"
	releaseNamespaceKey = "meta.helm.sh/release-namespace"
)

// ReleaseName names a Helm release.
type ReleaseName struct {
	Namespace, Name string
}

// ReleaseOf returns the release that an object's annotations name. It is zero if they name none.
func ReleaseOf(annotations map[string]string) ReleaseName {
	return ReleaseName{Namespace: strings.Clone(annotations[releaseNamespaceKey]), Name: strings.Clone(annotations[releaseNameKey])}
}

func (r ReleaseName) String() string {
	return r.Namespace + "/" + r.Name
}

// Mark returns a copy of a manifest with the label and the annotations that Helm adds.
func (r ReleaseName) Mark(manifest *unstructured.Unstructured) *unstructured.Unstructured {
	marked := manifest.DeepCopy()
	setMarker(marked.Object, "labels", helmLabel, "Helm")
	setMarker(marked.Object, "annotations", releaseNameKey, r.Name)
	setMarker(marked.Object, "annotations", releaseNamespaceKey, r.Namespace)
	return marked
}

// MayAdopt reports whether Helm takes an existing object into the release.
func (r ReleaseName) MayAdopt(live *unstructured.Unstructured) bool {
	return live.GetLabels()[helmLabel] == "Helm" && ReleaseOf(live.GetAnnotations()) == r
}

// Release is what Helm's next upgrade starts from. It has none of the user's values.
type Release struct {
	ReleaseName
	// WasServerSide is the method of the revision that the manifests are from.
	WasServerSide bool
	// IsServerSide is that of the latest revision, even a failed one, and so that of the next upgrade.
	IsServerSide bool
	// Pending is the status of a latest revision that is still under way, or stuck. Helm then refuses to upgrade.
	Pending string

	// manifests stay JSON, which takes a tenth of the memory.
	manifests map[Key]string
}

// Keys yields the release's objects.
func (r *Release) Keys() iter.Seq[Key] {
	return maps.Keys(r.manifests)
}

// Has reports whether the release, which may be nil, has an object.
func (r *Release) Has(key Key) bool {
	return r != nil && r.manifests[key] != ""
}

// Manifest returns an object as the chart rendered it, or nil.
func (r *Release) Manifest(key Key) *unstructured.Unstructured {
	if !r.Has(key) {
		return nil
	}
	object, _ := decode(r.manifests[key]) // It has been decoded before.
	object.SetNamespace(key.Namespace)
	return object
}

// maxReleaseBytes is far above real releases, which must fit into 1 MiB when packed.
const maxReleaseBytes = 64 << 20

var (
	errReleaseTooLarge = errors.New("it unpacks to more than the limit of 64 MiB")
	errDamagedRelease  = errors.New("it is not base64 of gzip of JSON, as Helm writes it")
)

// revision has the only keys of a stored release that are ever kept.
type revision struct {
	Manifest    string `json:"manifest"`
	ApplyMethod string `json:"apply_method"`
}

func (r revision) isServerSide() bool {
	return r.ApplyMethod == "ssa"
}

// unpack hides the decoders' errors, which can quote the user's values.
func unpack(packed string) (stored revision, err error) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if err != nil {
		return stored, errDamagedRelease
	}
	limited := &io.LimitedReader{R: unzipped, N: maxReleaseBytes + 1}
	err = json.UnmarshalRead(limited, &stored, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	switch {
	case limited.N == 0:
		return stored, errReleaseTooLarge
	case err != nil:
		return stored, errDamagedRelease
	default:
		return stored, nil
	}
}

// readManifests puts each object without a namespace into the release's.
func (r *Release) readManifests(text string, isNamespaced func(schema.GroupKind) bool) error {
	r.manifests = map[Key]string{}
	var fault error
	err := manifest.Read(strings.NewReader(text), func(json rawjson.Value) {
		version := json.Get("apiVersion").Str()
		if version == "" {
			fault = errNotAManifest
		}
		key := Key{
			GroupKind: schema.FromAPIVersionAndKind(version, json.Get("kind").Str()).GroupKind(),
			Namespace: json.Get("metadata", "namespace").Str(),
			Name:      json.Get("metadata", "name").Str(),
		}
		if !isNamespaced(key.GroupKind) {
			key.Namespace = ""
		} else if key.Namespace == "" {
			key.Namespace = r.Namespace
		}
		r.manifests[key] = json.Text
	})
	err = errors.Join(err, fault)
	if err != nil && !errors.Is(err, manifest.ErrNoObjects) {
		return fmt.Errorf("its manifest: %w", err)
	}
	return nil
}
