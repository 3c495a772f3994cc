package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/rawjson"
	"github.com/fieldwatch/fieldwatch/internal/input/manifest"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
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
	// Failure is the message of a dry run that gave nothing else.
	Failure string

	// isFromHelm is false for the zero value.
	isFromHelm bool
	// folderCRDs are the names of the CRDs from the chart's crds folders.
	folderCRDs []string
	// isTooLarge is true if the revision does not fit into the Secret in which Helm would store it.
	isTooLarge bool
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
	rendering.isFromHelm, rendering.folderCRDs = true, folderCRDsIn(rendering.Manifests)
	return rendering, nil
}

// readDryRun returns nil unless the text is a release as JSON.
func readDryRun(text []byte) *Rendering {
	var printed struct {
		revision `json:",inline"`
		Name     string `json:"name"`
		Info     struct {
			Status string `json:"status"`
		} `json:"info"`
	}
	err := json.Unmarshal(text, &printed, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil || printed.Name == "" || printed.Info.Status == "" {
		return nil
	}
	documents := []string{printed.Manifest}
	for _, hook := range printed.Hooks {
		documents = append(documents, hook.Manifest)
	}
	return &Rendering{
		Manifests:   strings.Join(documents, "\n---\n"),
		Release:     types.NamespacedName{Namespace: printed.Namespace, Name: printed.Name},
		IsInstall:   printed.Info.Status == "pending-install",
		ApplyMethod: printed.ApplyMethod,
		// Helm has checked that it may adopt each object.
		Flags:      Flags{TakesOwnership: true},
		isTooLarge: !fitsIntoSecret(text),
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

// folderCRDsIn goes by the comment with which Helm starts each file. A fault in one is found when all are read.
func folderCRDsIn(manifests string) (names []string) {
	files := sourceLine.Split(manifests, -1)[1:]
	for i, source := range sourceLine.FindAllStringSubmatch(manifests, -1) {
		if crdsFolder.MatchString(source[1]) {
			_ = manifest.Read(strings.NewReader(files[i]), func(crd rawjson.Value) { names = append(names, crd.Get("metadata", "name").Str()) })
		}
	}
	return names
}

// isOfFolder reports whether an object is a CRD that Helm makes before an install, and that is no part of the release.
func (r *Rendering) isOfFolder(key cluster.Key) bool {
	return key.GroupKind == apply.DefinitionKind && slices.Contains(r.folderCRDs, key.Name)
}

// isOfDryRun is true if Helm itself will run the upgrade, and has said how.
func (r *Rendering) isOfDryRun() bool {
	return r.Release.Name != ""
}
