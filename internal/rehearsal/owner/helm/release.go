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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/input/manifest"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// Release is what Helm's next upgrade starts from. It has none of the user's values.
type Release struct {
	// Name has the namespace of its objects, which need not be that in which it is stored.
	Name      types.NamespacedName
	Manifests owner.Inventory
	// WasServerSide is the method of the revision that the manifests are from.
	WasServerSide bool
	// IsServerSide is that of the latest revision, even a failed one, and so that of the next upgrade.
	IsServerSide bool
	// Status is that of the latest revision. IsDeployed is false if no revision is, and the manifests are the latest one's.
	Status     string
	IsDeployed bool

	// failed are the revisions that have failed since the deployed one, the latest first.
	failed []failedRevision
	// mayNotHaveDeleted is true if one of those has failed before it came to wait, and so perhaps before its deletions.
	mayNotHaveDeleted bool
	// basis is where the manifests are stored. Each later upgrade writes to it, also one that changes no object.
	basis owner.Basis
	// hooks counts those of an upgrade.
	hooks int
	// kinds are those of the manifests.
	kinds []schema.GroupVersionKind

	// records are those of all revisions, the latest first. The manifests are from current, which has this description.
	records     []revisionRecord
	current     revisionRecord
	description string
	cluster     *cluster.Client
	// previous returns the manifests that a client-side upgrade to the current ones started from, or nil.
	previous func() owner.Inventory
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
	Namespace   string `json:"namespace"`
	ApplyMethod string `json:"apply_method"`
	Info        struct {
		Status      string `json:"status"`
		Description string `json:"description"`
	} `json:"info"`
	Hooks []struct {
		Manifest string   `json:"manifest"`
		Events   []string `json:"events"`
	} `json:"hooks"`
}

func (r revision) upgradeHooks() (count int) {
	for _, hook := range r.Hooks {
		if slices.Contains(hook.Events, "pre-upgrade") || slices.Contains(hook.Events, "post-upgrade") {
			count++
		}
	}
	return count
}

func (r revision) isServerSide() bool {
	return r.ApplyMethod == "ssa"
}

// unpack hides the decoders' errors, which can quote the user's values.
func unpack[T any](packed string) (stored T, err error) {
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

// inventory puts each object without a namespace into the release's. It also returns the objects' kinds.
func (r revision) inventory(
	namespace string, isNamespaced func(schema.GroupKind) bool,
) (manifests owner.Inventory, kinds []schema.GroupVersionKind, _ error) {
	manifests = owner.Inventory{}
	var fault error
	err := manifest.Read(strings.NewReader(r.Manifest), func(json rawjson.Value) {
		kind := schema.FromAPIVersionAndKind(json.Get("apiVersion").Str(), json.Get("kind").Str())
		if kind.Version == "" {
			fault = errors.New("an object lacks its apiVersion")
		}
		key := cluster.Key{GroupKind: kind.GroupKind(), Name: json.Get("metadata", "name").Str()}
		if isNamespaced(key.GroupKind) {
			key.Namespace = cmp.Or(json.Get("metadata", "namespace").Str(), namespace)
		}
		manifests[key] = json.Text
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	})
	err = errors.Join(err, fault)
	if err != nil && !errors.Is(err, manifest.ErrNoObjects) {
		return nil, nil, fmt.Errorf("its manifest: %w", err)
	}
	return manifests, kinds, nil
}

// obstacle is what Helm checks before it looks at any object.
func (r *Release) obstacle(kinds *cluster.Kinds) reason.Reason {
	switch {
	case strings.HasPrefix(r.Status, "pending-"):
		return reason.Reason{Code: reason.Pending, About: r.Status}
	case !r.IsDeployed && r.Status != "failed" && r.Status != "superseded":
		return reason.Reason{Code: reason.NeverDeployed, About: r.Status}
	}
	for _, kind := range r.kinds {
		if _, err := kinds.Resource(kind.GroupKind(), kind.GroupVersion().String()); errors.Is(err, cluster.ErrNotServed) {
			return reason.Reason{Code: reason.RecordNotServed, About: kind.GroupVersion().String() + " " + kind.Kind}
		}
	}
	return reason.Reason{}
}

// leftInPlace reports whether an object would exist, if nobody but Helm had touched it.
func (r *Release) leftInPlace(key cluster.Key) bool {
	lacksIt := func(failed failedRevision) bool { return !failed.manifests.Has(key) }
	return r.IsDeployed && r.Manifests.Has(key) && !slices.ContainsFunc(r.failed, lacksIt)
}

// recordOf returns what the release has about one object.
func (r *Release) recordOf(key cluster.Key) *owner.Record {
	record := &owner.Record{Last: r.Manifests.Manifest(key), WasServerSide: r.WasServerSide, IsRead: true}
	if r.previous != nil {
		record.BeforeLast = func() *unstructured.Unstructured { return r.previous().Manifest(key) }
	}
	for _, failed := range r.failed {
		if failed.mayHaveWritten(key) {
			record.Attempted = append(record.Attempted, failed.manifests.Manifest(key))
		}
	}
	return record
}

// failedRevision may have written some of its manifests before it failed.
type failedRevision struct {
	manifests owner.Inventory
	// description is Helm's, and has the error.
	description string
}

// mayHaveWritten is false for an object on whose conflict the revision failed.
func (f failedRevision) mayHaveWritten(key cluster.Key) bool {
	if !f.manifests.Has(key) {
		return false
	}
	kind := f.manifests.Manifest(key).GroupVersionKind()
	return !strings.Contains(f.description, fmt.Sprintf("conflict occurred while applying object %s/%s %s:", key.Namespace, key.Name, kind))
}
