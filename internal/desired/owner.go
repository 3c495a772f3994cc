package desired

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/apply"
	"github.com/fieldwatch/fieldwatch/internal/foreign"
	"github.com/fieldwatch/fieldwatch/internal/governor"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Evidence is all that tells what an owner will do to one object.
type Evidence struct {
	Live   *unstructured.Unstructured
	Policy *policies.FieldPolicy
	// Given is the manifest of --desired, and Method that of --method. Both may be left out.
	Given  *unstructured.Unstructured
	Method policies.Method
	// Helm is zero unless the object belongs to a Helm release. Release is nil if that could not be read.
	Helm    ReleaseName
	Release *Release
	// Terms are those of the resource that governs the object.
	Terms governor.Terms
}

// IsAppliedByHelm tells Helm's objects from those that another owner has taken over, or has rendered from a chart, with Helm's annotations.
func (e Evidence) IsAppliedByHelm() bool {
	spec := &e.Policy.Spec
	if e.Helm.Name == "" || slices.Contains(spec.Managed.Annotations, releaseNameKey) {
		return e.Helm.Name != ""
	}
	live, err := ownership.FromObject(e.Live)
	return err == nil && slices.ContainsFunc(live.Holders("metadata", "annotations", releaseNameKey), func(manager string) bool {
		return spec.Owner.HasManager(manager) && (e.Release != nil || strings.Contains(manager, "helm"))
	})
}

// Owner is what the evidence shows. Its Method is empty if that is in doubt, and its Next is nil if no manifest was found.
type Owner struct {
	apply.Intent
	MethodFrom Source
	// Doubt says why the method cannot be told.
	Doubt string
	// MayForce is true for a server-side owner of which nobody has said whether it forces conflicts.
	MayForce bool
	// Previous is all that the owner sent last time, or nil if that is not known.
	Previous *unstructured.Unstructured
	// Guessed are the markers in Next whose values were copied from the live object, though others hold them.
	Guessed *fieldpath.Set
	Holds   *foreign.Holds
	// Entry is the one that the owner writes to. It is nil if there is none yet.
	Entry *ownership.LedgerEntry
	// EntryInDoubt is true if the owner may apply under another of its names, which would never take up what Entry is handed.
	EntryInDoubt bool
	IsHelm       bool
	// Unevaluated describes a rule that may keep the owner from changing a field, and that cannot be evaluated.
	Unevaluated string
}

// IsStray reports whether an entry is an update under the name of an owner that applies server-side and does not force.
// The owner never made it, and conflicts with it as with anyone else's.
func (o *Owner) IsStray(entry *ownership.LedgerEntry) bool {
	isNamesake := entry.Manager == o.Manager && !entry.IsApply() && entry.Subresource != "status"
	return isNamesake && o.Method == policies.ServerSide && !o.MayForce && !o.Absorbs(entry)
}

// Source is where the knowledge of a method comes from.
type Source string

// The sources, the best first.
const (
	FromFlag     Source = "flag"
	FromGovernor Source = "governor"
	FromRelease  Source = "release"
	FromPolicy   Source = "policy"
	FromEntries  Source = "entries"
)

// Weigh returns an error only for an object whose metadata is malformed.
func (e Evidence) Weigh() (*Owner, error) {
	parsed, err := ownership.FromObject(e.Live)
	if err != nil {
		return nil, err
	}
	ledger, err := ownership.LedgerOf(e.Live)
	if err != nil {
		return nil, err
	}
	w := weighing{Evidence: e, parsed: parsed, spec: e.Policy.Spec.On(parsed), ledger: ledger}
	w.owner = &Owner{IsHelm: e.Helm.Name != "", Unevaluated: e.Terms.Unevaluated}
	w.findMethod()
	w.findEntry()
	w.findManifests()
	w.findAbsorbed()
	w.findOverwrites()
	w.owner.Holds, err = foreign.Find(parsed, w.spec, ledger)
	return w.owner, err
}

// weighing is an Owner under way.
type weighing struct {
	Evidence
	parsed *ownership.Object
	spec   *policies.FieldPolicySpec
	ledger *ownership.Ledger
	owner  *Owner
}

// findAbsorbed knows three clean-ups: Helm's of its own client-side entry, kubectl's of the entry that has
// the last-applied annotation, and that of the managers whose additions the owner removes.
func (w *weighing) findAbsorbed() {
	if !w.owner.Method.IsServerSide() {
		return
	}
	labels, annotations := w.Live.GetLabels(), w.Live.GetAnnotations()
	reverts := &w.spec.Owner.Reverts
	manager := w.owner.Manager
	migrates := w.movesToServerSide()
	hasKubectlBuiltIn := w.spec.Owner.Applies.LastManifestIn == corev1.LastAppliedConfigAnnotation
	lastApplied := fieldpath.MakePathOrDie("metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	w.owner.Absorbs = func(entry *ownership.LedgerEntry) bool {
		isOwn := migrates && entry.Manager == manager && entry.Subresource == ""
		isClientSide := hasKubectlBuiltIn && !entry.IsApply() && entry.Holds(lastApplied)
		return isOwn || isClientSide || reverts.Reach(labels, annotations, entry.Manager, entry.Subresource) == policies.Additions
	}
}

func (w *weighing) findOverwrites() {
	w.owner.Overwrites = w.Terms.Overwrites
	if w.spec.Owner.Applies.ReplacesMetadata {
		w.owner.Overwrites = []string{"labels", "annotations", "finalizers"}
	}
}

// defaultManager is the name of an owner that has no entry.
func (w *weighing) defaultManager() string {
	for _, name := range w.Policy.Spec.Owner.Managers {
		if !strings.Contains(name, "*") {
			return name
		}
	}
	return cmp.Or(strings.ReplaceAll(w.Policy.Spec.Owner.Managers[0], "*", ""), "owner")
}
