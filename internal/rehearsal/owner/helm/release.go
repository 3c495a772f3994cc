package helm

import (
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/input/manifest"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// Release is what Helm's next upgrade starts from. It has none of the user's values.
type Release struct {
	Name      types.NamespacedName
	Manifests owner.Inventory
	// WasServerSide is the method of the revision that the manifests are from.
	WasServerSide bool
	// IsServerSide is that of the latest revision, even a failed one, and so that of the next upgrade.
	IsServerSide bool
	// Pending is the status of a latest revision that is still under way, or stuck. Helm then refuses to upgrade.
	Pending string

	// kinds are those of the manifests.
	kinds []schema.GroupVersionKind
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
	r.Manifests = owner.Inventory{}
	var fault error
	err := manifest.Read(strings.NewReader(text), func(json rawjson.Value) {
		kind := schema.FromAPIVersionAndKind(json.Get("apiVersion").Str(), json.Get("kind").Str())
		if kind.Version == "" {
			fault = errors.New("an object lacks its apiVersion")
		}
		key := cluster.Key{GroupKind: kind.GroupKind(), Name: json.Get("metadata", "name").Str()}
		if isNamespaced(key.GroupKind) {
			key.Namespace = cmp.Or(json.Get("metadata", "namespace").Str(), r.Name.Namespace)
		}
		r.Manifests[key] = json.Text
		if !slices.Contains(r.kinds, kind) {
			r.kinds = append(r.kinds, kind)
		}
	})
	err = errors.Join(err, fault)
	if err != nil && !errors.Is(err, manifest.ErrNoObjects) {
		return fmt.Errorf("its manifest: %w", err)
	}
	return nil
}
