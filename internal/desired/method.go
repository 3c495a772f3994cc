package desired

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fieldwatch/fieldwatch/internal/kinds"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/policies"
)

// findMethod takes the best evidence that there is.
func (w *weighing) findMethod() {
	owner, applies := w.owner, &w.spec.Owner.Applies
	switch {
	case w.Release != nil && w.Given == nil && !w.Release.Has(KeyOf(w.Live)):
		// An earlier revision left it behind, or it is a copy.
		owner.Method, owner.MethodFrom = policies.NoMethod, FromRelease
	case w.spec.Owner.Reverts.Reach(w.Live.GetLabels(), w.Live.GetAnnotations(), "", "") == policies.Nothing, w.isOnlyCreated():
		owner.Method, owner.MethodFrom = policies.NoMethod, FromPolicy
	case w.Method != "":
		owner.Method, owner.MethodFrom = w.Method, FromFlag
	case w.Terms.Method != "":
		owner.Method, owner.MethodFrom = w.Terms.Method, FromGovernor
	case w.Release != nil && w.Release.IsServerSide:
		owner.Method, owner.MethodFrom = w.serverSide(), FromRelease
	case w.Release != nil:
		owner.Method, owner.MethodFrom = policies.ThreeWay, FromRelease
	case applies.Method != "":
		owner.Method, owner.MethodFrom = applies.Method, FromPolicy
	case w.spec.Owner.Reverts.WholeObjects:
		owner.Method, owner.MethodFrom = policies.Replace, FromPolicy
	case w.spec.Owner.IsReplaced(w.parsed):
		owner.Method, owner.MethodFrom = policies.Replace, FromEntries
	default:
		w.findMethodByEntries()
	}
	if owner.IsHelm && owner.Method == policies.ThreeWay && !kinds.IsBuiltIn(w.Live.GroupVersionKind().GroupKind()) {
		owner.Method = policies.TwoWay
	}
}

// isOnlyCreated goes by the manifest, because the owner never looks for those markers on the live object.
func (w *weighing) isOnlyCreated() bool {
	markers := &w.spec.Owner.Applies.CreatesOnly
	if w.Given != nil {
		return markers.AreOn(w.Given.GetLabels(), w.Given.GetAnnotations())
	}
	return markers.AreOn(nil, w.Terms.ManifestAnnotations)
}

func (w *weighing) serverSide() policies.Method {
	applies := &w.spec.Owner.Applies
	if applies.Forces || applies.Method == policies.ServerSideForced {
		return policies.ServerSideForced
	}
	return policies.ServerSide
}

func (w *weighing) findMethodByEntries() {
	owner := w.owner
	applies := w.ownersEntries(metav1.ManagedFieldsOperationApply)
	updates := w.ownersEntries(metav1.ManagedFieldsOperationUpdate)
	// An owner may keep a finalizer, or reconcile a Role, with plain updates under a name of their own.
	isRival := func(update *ownership.LedgerEntry) bool {
		hasSameName := slices.ContainsFunc(applies, func(entry *ownership.LedgerEntry) bool { return entry.Manager == update.Manager })
		return (hasSameName || owner.IsHelm) && !ownership.HasOnlyFinalizers(update.Fields)
	}
	isListed := func(entry *ownership.LedgerEntry) bool { return w.Policy.Spec.Owner.HasManager(entry.Manager) }
	switch {
	case len(applies) > 0 && slices.ContainsFunc(updates, isRival):
		owner.Doubt = "The owner has entries of both a server-side and a client-side apply, and either may be left over. " +
			"--method settles it."
	case len(applies) > 0:
		owner.Method, owner.MethodFrom = w.serverSide(), FromEntries
		owner.MayForce = owner.Method == policies.ServerSide && !owner.IsHelm
	case len(updates) == 0:
		owner.Doubt = "No entry of the owner's was found, so nothing shows how it applies. --method settles it."
	case owner.IsHelm && !slices.ContainsFunc(updates, isListed):
		owner.Doubt = updates[0].Manager +
			" is either a program with Helm built in, or one that made the object anew. --method settles how the owner applies."
	default:
		owner.Method, owner.MethodFrom = policies.ThreeWay, FromEntries
	}
}

// movesToServerSide reports whether Helm merges its client-side entry into its server-side one before it applies.
func (w *weighing) movesToServerSide() bool {
	if w.Release != nil {
		return !w.Release.WasServerSide
	}
	return w.owner.IsHelm && w.owner.Entry == nil
}
