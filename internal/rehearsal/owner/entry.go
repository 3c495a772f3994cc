package owner

import (
	"cmp"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/policies"
)

// IsStray reports whether an entry is an update under the name of an owner that applies server-side and does not force.
// The owner never made it, and conflicts with it as with anyone else's. So is `kubectl scale` beside `kubectl apply`.
func (a *Apply) IsStray(entry *ownership.LedgerEntry) bool {
	isNamesake := entry.Manager == a.Manager && !entry.IsApply() && entry.Subresource != "status"
	neverForces := a.Method == policies.ServerSide && !a.MayForce
	isScaling := entry.Subresource == "scale" && a.Ownership.IsOwners(entry) && a.Ownership.Spec.Owner.RunByPeople
	isAbsorbed := a.Absorbs != nil && a.Absorbs(entry)
	return isScaling || (isNamesake && neverForces && !isAbsorbed)
}

// IsOwnersOwn is false for an update that borrowed the name of a server-side owner.
func (a *Apply) IsOwnersOwn(entry *ownership.LedgerEntry) bool {
	return a.Ownership.IsOwners(entry) && !a.IsStray(entry)
}

// OwnersVersion is the API version of the owner's entry, in which that entry's paths lead to the values.
func (p *Present) OwnersVersion() string {
	applied, _ := p.mainEntry(metav1.ManagedFieldsOperationApply)
	updated, _ := p.mainEntry(metav1.ManagedFieldsOperationUpdate)
	if entry := cmp.Or(applied, updated); entry != nil {
		return entry.APIVersion
	}
	return p.APIVersion
}

// chooseEntry picks the name under which the owner applies. Its other entries are small ones for a label or a finalizer, or are left over.
func (a *Apply) chooseEntry(settings Settings) {
	updated, _ := a.mainEntry(metav1.ManagedFieldsOperationUpdate)
	a.Entry = updated
	if a.Method.IsServerSide() {
		a.Entry, a.EntryInDoubt = a.mainEntry(metav1.ManagedFieldsOperationApply)
	}
	wasServerSide := settings.Record != nil && settings.Record.WasServerSide
	switch {
	case settings.Sender != "":
		a.Manager, a.EntryInDoubt = settings.Sender, false
		a.Entry = a.Ownership.Ledger.Find(a.OwnEntry(a.APIVersion))
	case a.Entry != nil:
		a.Manager = a.Entry.Manager
	case a.MethodFrom == FromGovernor && settings.Manager != "":
		a.Manager = settings.Manager
	case updated != nil && !wasServerSide:
		a.Manager = updated.Manager
	case a.Method.IsServerSide():
		// Whoever holds the owner's marker through an update made the object anew, and is not the owner.
		a.Ownership, a.EntryInDoubt = a.byListedNames, true
		fallthrough
	default:
		a.Manager = defaultManager(a.byListedNames.Spec.Owner.Managers)
	}
	if a.Method.IsServerSide() && !settings.IsPatchedIn {
		a.Absorbs = a.absorbed(settings.Record != nil && !wasServerSide, settings.TakesOver)
	}
}

var lastApplied = fieldpath.MakePathOrDie("metadata", "annotations", corev1.LastAppliedConfigAnnotation)

// absorbed knows three clean-ups before a server-side apply: of the owner's own client-side entry, of the entry that has
// the last-applied annotation, and of the managers whose additions the owner removes.
func (a *Apply) absorbed(migrates bool, named string) func(*ownership.LedgerEntry) bool {
	owner, manager, labels, annotations := &a.Ownership.Spec.Owner, a.Manager, a.Labels(), a.Annotations()
	usesLastApplied := owner.Applies.LastManifestIn == corev1.LastAppliedConfigAnnotation
	return func(entry *ownership.LedgerEntry) bool {
		isOwn := migrates && entry.Manager == manager && entry.Subresource == ""
		hasLastApplied, isNamed := usesLastApplied && entry.Holds(lastApplied), named != "" && entry.Manager == named
		isClientSide := !entry.IsApply() && (hasLastApplied || isNamed)
		reach := owner.Reverts.Reach(labels, annotations, entry.Manager, entry.Subresource)
		return isOwn || isClientSide || reach == policies.Additions
	}
}

// defaultManager is the name of an owner that has no entry.
func defaultManager(names []string) string {
	for _, name := range names {
		if !strings.Contains(name, "*") {
			return name
		}
	}
	return cmp.Or(strings.ReplaceAll(names[0], "*", ""), "owner")
}

var metadataFields = fieldpath.NewSet(fieldpath.MakePathOrDie("metadata"), fieldpath.MakePathOrDie("status"))

func holdsOnlyMetadata(entry *ownership.LedgerEntry) bool {
	return entry.Fields.RecursiveDifference(metadataFields).Empty()
}

// mainEntry returns the owner's largest entry of an operation, or a newer one that holds some of the same fields,
// as it does after a change of name.
func (p *Present) mainEntry(operation metav1.ManagedFieldsOperationType) (main *ownership.LedgerEntry, hasRivals bool) {
	entries := slices.DeleteFunc(slices.Clone(p.Ownership.Ledger.Entries), func(entry *ownership.LedgerEntry) bool {
		return !p.Ownership.IsOwners(entry) || entry.Operation != operation || entry.Subresource != ""
	})
	lastManifest := fieldpath.MakePathOrDie("metadata", "annotations", habits.LastManifestKey(&p.Ownership.Spec.Owner))
	for _, entry := range entries {
		if !entry.IsApply() && entry.Holds(lastManifest) {
			return entry, false
		}
	}
	if withContent := slices.DeleteFunc(slices.Clone(entries), holdsOnlyMetadata); len(withContent) > 0 {
		entries = withContent
	}
	if len(entries) == 0 {
		return nil, false
	}
	largest := slices.MaxFunc(entries, func(a, b *ownership.LedgerEntry) int { return a.Fields.Size() - b.Fields.Size() })
	rivals := slices.DeleteFunc(slices.Clone(entries), func(entry *ownership.LedgerEntry) bool {
		return entry != largest && entry.Fields.Leaves().Intersection(largest.Fields).Empty()
	})
	newest := slices.MaxFunc(rivals, func(a, b *ownership.LedgerEntry) int {
		// Of two in one second, the smaller one has dropped what the other goes on holding.
		return cmp.Or(cmp.Compare(writtenAt(a), writtenAt(b)), b.Fields.Size()-a.Fields.Size())
	})
	return newest, len(rivals) > 1
}

// writtenAt puts an entry without a time last: it comes from an apply of values that were already there.
func writtenAt(entry *ownership.LedgerEntry) int64 {
	if entry.Time == nil {
		return math.MaxInt64
	}
	return entry.Time.Unix()
}
