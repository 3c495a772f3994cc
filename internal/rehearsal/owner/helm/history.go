package helm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
)

// inputs are the chart and the user's values from which a revision was rendered. Only their fingerprint is kept.
type inputs struct {
	Config map[string]any `json:"config"`
	Chart  struct {
		Metadata struct {
			chartName    `json:",inline"`
			Dependencies []chartName `json:"dependencies"`
		} `json:"metadata"`
		Templates []chartFile    `json:"templates"`
		Files     []chartFile    `json:"files"`
		Values    map[string]any `json:"values"`
	} `json:"chart"`
}

type chartName struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type chartFile struct {
	Name string `json:"name"`
	Data string `json:"data"`
}

// fingerprint tells inputs apart, and has none of their values.
type fingerprint struct {
	digest [sha256.Size]byte
	// valueKeys are those of the user's values, as in image.tag.
	valueKeys []string
}

func (i inputs) fingerprint() fingerprint {
	if len(i.Chart.Templates) == 0 && len(i.Config) == 0 {
		return fingerprint{}
	}
	encoded, _ := json.Marshal(i) // It has been JSON before.
	return fingerprint{digest: sha256.Sum256(encoded), valueKeys: keysIn(i.Config)}
}

func keysIn(values map[string]any) (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		inner, isMap := values[key].(map[string]any)
		if !isMap {
			keys = append(keys, key)
		}
		for _, rest := range keysIn(inner) {
			keys = append(keys, key+"."+rest)
		}
	}
	return keys
}

func (i inputs) mayHaveCRDs() bool {
	isCRD := func(file chartFile) bool { return strings.HasPrefix(file.Name, "crds/") }
	return len(i.Chart.Metadata.Dependencies) > 0 || slices.ContainsFunc(i.Chart.Files, isCRD)
}

const maxKeysNamed = 20

// noteOfForgottenValues names those that the current revision was given, and that the next one is not.
func (u upgrade) noteOfForgottenValues(ctx context.Context) []reason.Reason {
	stored, err := readStored[inputs](ctx, u.release, u.release.current)
	if err != nil {
		return []reason.Reason{reason.ForUnread("the values of the last revision", err)}
	}
	given := sets.New(u.rendering.inputs.valueKeys...)
	forgotten := slices.DeleteFunc(keysIn(stored.Config), given.Has)
	if len(forgotten) == 0 {
		return nil
	}
	return []reason.Reason{{Code: reason.ForgetsValues, About: printable.FirstOf(forgotten, maxKeysNamed)}}
}

var rollbackDescription = regexp.MustCompile(`^Rollback to (\d+)$`)

// rolledBack returns the revisions that the current one has taken back, the latest first.
func (r *Release) rolledBack() (records []revisionRecord) {
	found := rollbackDescription.FindStringSubmatch(r.description)
	if found == nil {
		return nil
	}
	target, _ := strconv.Atoi(found[1]) // It has only digits.
	for _, record := range r.records {
		if target < record.version && record.version < r.current.version && len(records) < maxAttempts {
			records = append(records, record)
		}
	}
	return records
}

// checkRollback finds a run that sends again what was rolled back. To try a failed revision again is routine, and gets only a note.
func (u upgrade) checkRollback(ctx context.Context, reading owner.Reading) (overall owner.Overall) {
	next := givenManifests(reading)
	if len(u.release.rolledBack()) == 0 || areSame(u.release.Manifests, next) {
		return overall
	}
	for _, record := range u.release.rolledBack() {
		isSentAgain, err := u.sendsAgain(ctx, record, next)
		revision := strconv.Itoa(record.version)
		switch {
		case err != nil:
			overall.Doubts = append(overall.Doubts, reason.ForUnread("revision "+revision+", which was rolled back", err))
		case isSentAgain && record.status == "failed":
			overall.Notes = append(overall.Notes, reason.Reason{Code: reason.RetriesFailed, About: revision})
		case isSentAgain:
			overall.Undoing = cmp.Or(overall.Undoing, reason.Reason{Code: reason.RedoesRolledBack, About: revision})
		}
	}
	return overall
}

// sendsAgain also compares the inputs, because a chart with a random value never renders the same twice.
func (u upgrade) sendsAgain(ctx context.Context, record revisionRecord, next map[cluster.Key]*unstructured.Unstructured) (bool, error) {
	stored, err := readStored[struct {
		revision `json:",inline"`
		inputs   `json:",inline"`
	}](ctx, u.release, record)
	if err != nil {
		return false, err
	}
	manifests, _, err := stored.inventory(u.release.Name.Namespace, u.cluster.IsNamespaced)
	digest := stored.fingerprint().digest
	return (digest != fingerprint{}.digest && digest == u.rendering.inputs.digest) || areSame(manifests, next), err
}

func givenManifests(reading owner.Reading) map[cluster.Key]*unstructured.Unstructured {
	given := map[cluster.Key]*unstructured.Unstructured{}
	for _, present := range reading.Present {
		given[present.Key] = present.Given
	}
	for _, missing := range reading.Missing {
		given[missing.Key] = missing.Manifest
	}
	return given
}

func areSame(stored owner.Inventory, given map[cluster.Key]*unstructured.Unstructured) bool {
	for key, manifest := range given {
		if manifest == nil || !stored.Has(key) || !apply.SameManifest(stored.Manifest(key), manifest) {
			return false
		}
	}
	return len(stored) == len(given)
}
