package helm

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/pager"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

var (
	secrets    = corev1.SchemeGroupVersion.WithResource("secrets")
	configMaps = corev1.SchemeGroupVersion.WithResource("configmaps")

	storageKinds = map[schema.GroupVersionResource]string{secrets: "Secret", configMaps: "ConfigMap"}
)

// Why there is no release to open.
var (
	ErrNotInstalled = errors.New("it is not installed")
	ErrHidden       = errors.New("you may not list the Secrets in which Helm keeps its releases")
	errOtherDriver  = errors.New("HELM_DRIVER names a store outside the cluster")
)

// IsUnavailable reports whether a release is not there for this user, as opposed to a failure to read it.
func IsUnavailable(err error) bool {
	return errors.Is(err, ErrNotInstalled) || errors.Is(err, ErrHidden)
}

// Releases reads Helm's releases from Secrets and ConfigMaps, each at most once. It is safe to share.
type Releases struct {
	cluster *cluster.Client
	// stores are where releases are looked for. The first that has one wins.
	stores []schema.GroupVersionResource

	mutex sync.Mutex
	// listed has the namespaces that have been listed, with "" for all, and whether the user may read their Secrets.
	listed map[string]bool
	found  map[types.NamespacedName]func() (*Release, error)
}

// NewReleases makes no request. It looks in both stores, since each release may have been installed with another HELM_DRIVER.
func NewReleases(client *cluster.Client) *Releases {
	releases := NewDriversReleases(client)
	for _, store := range []schema.GroupVersionResource{secrets, configMaps} {
		if !slices.Contains(releases.stores, store) {
			releases.stores = append(releases.stores, store)
		}
	}
	return releases
}

// NewDriversReleases has only those that Helm sees under this process's HELM_DRIVER.
func NewDriversReleases(client *cluster.Client) *Releases {
	releases := &Releases{cluster: client, listed: map[string]bool{}, found: map[types.NamespacedName]func() (*Release, error){}}
	switch os.Getenv("HELM_DRIVER") {
	case "", "secret", "secrets":
		releases.stores = append(releases.stores, secrets)
	case "configmap", "configmaps":
		releases.stores = append(releases.stores, configMaps)
	}
	return releases
}

// kindOfNew is that of the objects in which a new release would be stored. It is empty for a store outside the cluster.
func (r *Releases) kindOfNew() string {
	if len(r.stores) == 0 {
		return ""
	}
	return storageKinds[r.stores[0]]
}

// revisionRecord is where one revision is stored.
type revisionRecord struct {
	resource        schema.GroupVersionResource
	namespace       string
	name, status    string
	resourceVersion string
	version         int
}

// List returns the releases that are installed in a namespace, or in all. It passes over what the user may not read.
func (r *Releases) List(ctx context.Context, namespace string) ([]types.NamespacedName, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	err := r.list(ctx, namespace)
	names := slices.SortedFunc(maps.Keys(r.found), func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) })
	return slices.DeleteFunc(names, func(name types.NamespacedName) bool { return namespace != "" && name.Namespace != namespace }), err
}

// Open returns a release, or an error.
func (r *Releases) Open(ctx context.Context, name types.NamespacedName) (*Release, error) {
	if name.Namespace == "" {
		return nil, ErrNotInstalled
	}
	r.mutex.Lock()
	err := r.list(ctx, name.Namespace)
	open, isPermitted := r.found[name], r.listed[name.Namespace] || r.listed[""]
	r.mutex.Unlock()
	switch {
	case open != nil:
		return open()
	case err != nil:
		return nil, err
	case len(r.stores) == 0:
		return nil, errOtherDriver
	case isPermitted:
		return nil, ErrNotInstalled
	default:
		return nil, ErrHidden
	}
}

func (r *Releases) list(ctx context.Context, namespace string) error {
	if _, isListed := r.listed[namespace]; isListed || r.listed[""] {
		return nil
	}
	records, isPermitted := map[types.NamespacedName][]revisionRecord{}, true
	for _, resource := range slices.Backward(r.stores) {
		inStore := map[types.NamespacedName][]revisionRecord{}
		err := r.listRecords(ctx, resource, namespace, inStore)
		maps.Copy(records, inStore)
		if err != nil && !apierrors.IsForbidden(err) {
			return fmt.Errorf("listing Helm's releases: %w", err)
		}
		isPermitted = isPermitted && (err == nil || resource != r.stores[0])
	}
	r.listed[namespace] = isPermitted
	for name, revisions := range records {
		slices.SortFunc(revisions, func(a, b revisionRecord) int { return b.version - a.version })
		if r.found[name] == nil && revisions[0].status != "uninstalled" {
			r.found[name] = sync.OnceValues(func() (*Release, error) { return r.read(ctx, name, revisions) })
		}
	}
	return nil
}

func (r *Releases) listRecords(
	ctx context.Context,
	resource schema.GroupVersionResource,
	namespace string,
	into map[types.NamespacedName][]revisionRecord,
) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return r.cluster.Metadata.Resource(resource).Namespace(namespace).List(ctx, options)
	})
	return pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: "owner=helm"}, func(item runtime.Object) error {
		stored := item.(*metav1.PartialObjectMetadata)
		version, err := strconv.Atoi(stored.Labels["version"])
		if err == nil && strings.HasPrefix(stored.Name, "sh.helm.release.v1.") {
			name := types.NamespacedName{Namespace: stored.Namespace, Name: stored.Labels["name"]}
			into[name] = append(into[name], revisionRecord{
				resource:        resource,
				namespace:       stored.Namespace,
				name:            stored.Name,
				status:          stored.Labels["status"],
				version:         version,
				resourceVersion: stored.ResourceVersion,
			})
		}
		return nil
	})
}

var failedAfterWriting = regexp.MustCompile(`timed out|deadline|not ready|post-upgrade`)

// maxAttempts is as many revisions as Helm keeps by default.
const maxAttempts = 10

// read takes the revisions latest first. An upgrade starts from the last one that was deployed, or else from the latest.
func (r *Releases) read(ctx context.Context, name types.NamespacedName, records []revisionRecord) (*Release, error) {
	deployed := slices.IndexFunc(records, func(record revisionRecord) bool { return record.status == "deployed" })
	base := max(deployed, 0)
	release := &Release{
		Name: name, Status: records[0].status, IsDeployed: deployed >= 0, records: records, current: records[base], cluster: r.cluster,
	}
	for i, record := range records {
		isAttempt := i != base && i < maxAttempts && (i < deployed || !release.IsDeployed)
		if i != base && !isAttempt {
			continue
		}
		stored, err := readStored[revision](ctx, release, record)
		release.Name.Namespace = cmp.Or(stored.Namespace, name.Namespace)
		manifests, kinds, manifestErr := stored.inventory(release.Name.Namespace, r.cluster.IsNamespaced)
		if err := cmp.Or(err, manifestErr); err != nil {
			return nil, fmt.Errorf("the Helm release %s: %w", name, err)
		}
		if i == 0 {
			release.IsServerSide = stored.isServerSide()
		}
		if isAttempt {
			release.failed = append(release.failed, failedRevision{manifests: manifests, description: stored.Info.Description})
			release.mayNotHaveDeleted = release.mayNotHaveDeleted || !failedAfterWriting.MatchString(stored.Info.Description)
		} else {
			release.Manifests, release.kinds = manifests, kinds
			release.basis = owner.Basis{
				Kind: storageKinds[record.resource], Namespace: name.Namespace, Name: record.name, ResourceVersion: record.resourceVersion,
				Successor: fmt.Sprintf("sh.helm.release.v1.%s.v%d", name.Name, records[0].version+1),
			}
			release.WasServerSide = stored.isServerSide()
			release.hooks = stored.upgradeHooks()
			release.description = stored.Info.Description
		}
	}
	if !release.WasServerSide && base+1 < len(records) {
		release.previous = sync.OnceValue(func() owner.Inventory {
			stored, _ := readStored[revision](ctx, release, records[base+1]) // Without it, what is missing counts as someone's removal.
			manifests, _, _ := stored.inventory(release.Name.Namespace, r.cluster.IsNamespaced)
			return manifests
		})
	}
	return release, nil
}

// readStored returns those keys of a stored revision that T has.
func readStored[T any](ctx context.Context, release *Release, record revisionRecord) (none T, _ error) {
	stored, err := release.cluster.Objects.Resource(record.resource).Namespace(record.namespace).Get(ctx, record.name, metav1.GetOptions{})
	if err != nil {
		return none, err
	}
	packed, _, _ := unstructured.NestedString(stored.Object, "data", "release")
	if record.resource == secrets {
		decoded, _ := base64.StdEncoding.DecodeString(packed) // The API server encoded it.
		packed = string(decoded)
	}
	return unpack[T](packed)
}
