package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
)

// Rendering is a release's next revision, as `helm template` or Helm's own dry run prints it. It has none of the user's values.
type Rendering struct {
	// Manifests are the objects and the hooks, as YAML.
	Manifests string
	// Release is zero for `helm template`, which does not name it. The rest is then unknown too.
	Release   types.NamespacedName
	IsInstall bool
	// ApplyMethod is empty under Helm 3.
	ApplyMethod string
	Flags       Flags
	// Labels are those of --labels, which go onto the revision's Secret.
	Labels map[string]string
	// Failure is set for a dry run that gave nothing else.
	Failure reason.Reason

	// isOfDryRunAccount is true if the failure is one of that account's.
	isOfDryRunAccount bool
	// isFromHelm is false for the zero value.
	isFromHelm bool
	// folderCRDs are those of the chart's crds folders. They are among the Manifests too if hasFolderCRDs is true.
	folderCRDs    []*unstructured.Unstructured
	hasFolderCRDs bool
	// mayHaveCRDs is false if a dry run shows no sign of any, and crdsUnread says why those that there may be are not known.
	mayHaveCRDs bool
	crdsUnread  reason.Reason
	// hookAnnotations has those of each List, under the keys of its items.
	hookAnnotations map[cluster.Key]map[string]string
	// isTooLarge is true if the revision does not fit into the Secret in which Helm would store it.
	isTooLarge bool
	// inputs is zero for `helm template`.
	inputs fingerprint
	// version is set if Helm can be asked for it.
	version func() string
}

// Flags are those of `helm upgrade` that change what a run does, and that its dry run does not show.
type Flags struct {
	Replaces, ForcesConflicts, TakesOwnership, SkipsHooks, CreatesNamespace, SkipsCRDs bool
}

var (
	// registryLines are what Helm prints before anything else, for a chart from a registry.
	registryLines = regexp.MustCompile(`\A(?:(?:Pulled|Digest): .*\n)+`)
	sourceLine    = regexp.MustCompile(`(?m)^# Source: (.*?)\r?$`)
	crdsFolder    = regexp.MustCompile(`^([^/]+/(charts/[^/]+/)*)?crds/`)
	hiddenLine    = regexp.MustCompile(`(?m)^# HIDDEN: `)

	errHidden = errors.New("its Secrets are hidden, and would pass for deleted; leave out Helm's --hide-secret")
)

// ReadRendering returns nil for a text that is not from Helm.
func ReadRendering(text []byte) (*Rendering, error) {
	rest := registryLines.ReplaceAll(text, nil)
	rendering := readDryRun(rest)
	switch {
	case rendering != nil:
	case len(rest) < len(text) || sourceLine.Match(rest):
		rendering = &Rendering{Manifests: string(rest)}
	default:
		return nil, nil
	}
	if hiddenLine.MatchString(rendering.Manifests) {
		return nil, errHidden
	}
	rendering.takeManifests(rendering.Manifests)
	rendering.folderCRDs, _ = folderCRDsIn(rendering.Manifests) // A fault is found when all the manifests are read.
	rendering.hasFolderCRDs = len(rendering.folderCRDs) > 0
	return rendering, nil
}

func (r *Rendering) takeManifests(manifests string) {
	r.Manifests = manifests
	r.isFromHelm = true
	r.hookAnnotations = hookAnnotationsOfLists(manifests)
}

// readDryRun returns nil unless the text is a release as JSON.
func readDryRun(text []byte) *Rendering {
	var printed struct {
		revision `json:",inline"`
		inputs   `json:",inline"`
		Name     string `json:"name"`
	}
	err := json.Unmarshal(text, &printed, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil || printed.Name == "" || printed.Info.Status == "" {
		return nil
	}
	documents := []string{printed.Manifest}
	for _, hook := range printed.Hooks {
		documents = append(documents, hook.Manifest)
	}
	isInstall := printed.Info.Status == "pending-install"
	return &Rendering{
		Manifests:   strings.Join(documents, "\n---\n"),
		Release:     types.NamespacedName{Namespace: printed.Namespace, Name: printed.Name},
		IsInstall:   isInstall,
		ApplyMethod: printed.ApplyMethod,
		// Helm has checked that it may adopt each object.
		Flags:       Flags{TakesOwnership: true},
		isTooLarge:  !fitsIntoSecret(text),
		inputs:      printed.fingerprint(),
		mayHaveCRDs: isInstall || printed.mayHaveCRDs() || strings.Contains(printed.Manifest, "/charts/"),
	}
}

// fitsIntoSecret packs a revision as Helm does.
func fitsIntoSecret(revision []byte) bool {
	limit := base64.StdEncoding.DecodedLen(corev1.MaxSecretSize)
	if len(revision) <= limit {
		return true
	}
	var packed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // The level is valid, and a buffer takes everything.
	_, _ = zipper.Write(revision)
	_ = zipper.Close()
	return packed.Len() <= limit
}

// patchesRepeated reports whether a client-side upgrade patches a new object that it has just made, as Helm does since 3.22 and 4.2.
func (r *Rendering) patchesRepeated() bool {
	if r.version == nil {
		return r.ApplyMethod != ""
	}
	parsed, err := version.ParseGeneric(r.version())
	return err == nil && (parsed.AtLeast(version.MajorMinor(4, 2)) || (parsed.Major() == 3 && parsed.Minor() >= 22))
}

// isOfDryRun is true if Helm itself will run the upgrade, and has said how.
func (r *Rendering) isOfDryRun() bool {
	return r.Release.Name != ""
}
