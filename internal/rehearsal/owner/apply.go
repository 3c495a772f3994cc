package owner

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Apply is the step that sends a manifest to an object that exists. Its Next is nil if no manifest was found.
type Apply struct {
	Present
	apply.Intent
	MethodFrom Source
	// Doubt says why the method cannot be told, if it cannot.
	Doubt reason.Reason
	// MayForce is true for a server-side owner of which nobody has said whether it forces conflicts.
	MayForce bool

	// Previous is all that the owner sent last time, or nil if that is not known.
	Previous *unstructured.Unstructured
	// Attempted is what the owner has set out to send since, in runs that failed. Any of it may have arrived.
	Attempted []*unstructured.Unstructured
	// Listing is what the owner's own record says about the object.
	Listing Listing
	// LastManifestKey is the annotation in which the owner keeps its last manifest. It is empty if it keeps that elsewhere.
	LastManifestKey string
	// Guessed are the fields of Next of which nothing is sure: markers that were copied from the live object though others hold them,
	// and a Secret's values in a patch, which some owners mask by mistake.
	Guessed *fieldpath.Set

	// Masked are the fields of Next that only stand in for the owner's values. No revert may write them.
	Masked *fieldpath.Set

	// Entry is the one that the owner writes to. It is nil if there is none yet.
	Entry *ownership.LedgerEntry
	// EntryInDoubt is true if the owner may apply under another of its names, which would never take up what Entry is handed.
	EntryInDoubt bool

	Governor    Governor
	Recreates   bool
	Unevaluated reason.Reason

	// beforePrevious, if set, returns the manifest from which the owner patched its way to Previous, or nil.
	beforePrevious func() *unstructured.Unstructured
	// method and settings are what it was made from.
	method   MethodChoice
	settings Settings
}

// Listing is whether an owner's record lists an object.
type Listing int

// The listings.
const (
	// ListingUnknown is for an owner that keeps no record, or whose record was not read.
	ListingUnknown Listing = iota
	Listed
	// NotListed is for an object that the run adopts.
	NotListed
)

// NewApply works out what the owner sends to an object, and under which name.
func NewApply(present *Present, method MethodChoice, settings Settings) *Apply {
	owner, isGate := &present.Ownership.Spec.Owner, present.Given != nil
	if owner.Applies.ReplacesMetadata {
		settings.Overwrites = AllMetadata
	}
	a := &Apply{
		Present: *present,
		Intent: apply.Intent{
			Method:      method.Method,
			Overwrites:  settings.Overwrites,
			SentBefore:  settings.SentBefore,
			TriesFirst:  settings.TriesFirst,
			IsPatchedIn: settings.IsPatchedIn,
			IsStrict:    settings.IsStrict,
			IsGate:      isGate,
			IsUsersOwn:  isGate && owner.RunByPeople,
		},
		MethodFrom:  method.From,
		Doubt:       method.Doubt,
		MayForce:    method.MayForce,
		Listing:     settings.Listing,
		Guessed:     fieldpath.NewSet(),
		Masked:      fieldpath.NewSet(),
		Governor:    settings.Governor,
		Recreates:   settings.Recreates,
		Unevaluated: settings.Unevaluated,
		method:      method,
		settings:    settings,
	}
	a.Rehearser.Server.IsOwnersUser = settings.IsOwnersUser
	a.chooseEntry(settings)
	if settings.Record != nil {
		a.takeRecordedManifests(settings)
	} else {
		a.takeAnnotatedManifests(settings)
	}
	if a.Base.IsGiven {
		a.takeBase(settings)
	}
	a.findKept(settings)
	for _, key := range settings.MaskedKeys {
		a.Masked.Insert(pathOf([]string{"data", key}))
	}
	if settings.IsPatchedIn && a.Next != nil && ownership.IsSecret(a.Live) {
		for key := range mapAt(apply.WithStringDataEncoded(a.Next).Object, "data") {
			a.Guessed.Insert(pathOf([]string{"data", key}))
		}
	}
	return a
}

// after returns a copy that knows what the steps before it make.
func (a *Apply) after(earlier apply.Earlier) *Apply {
	later := *a
	later.Rehearser.Server.Earlier = earlier
	if earlier.Definition != nil {
		later.Rehearser.Kind = earlier.Definition.Kind
	}
	return &later
}

// On returns the same apply for a copy of the object with other values and holders. Its dry runs still start from the stored one.
func (a *Apply) On(changed *unstructured.Unstructured) (*Apply, error) {
	rehearser := a.Rehearser
	rehearser.Live = changed
	present, err := NewPresent(rehearser, a.byListedNames.Spec, a.Flags)
	if err != nil {
		return nil, err
	}
	present.Rehearser, present.GoneWith = a.Rehearser, a.GoneWith
	return NewApply(present, a.method, a.settings), nil
}

// AsLastPatched returns the object as the owner's last patch left it, or nil if that is not known.
// A patch can lose a field that its manifest has: an order to delete one of two variables of one name deletes both.
func (a *Apply) AsLastPatched() *unstructured.Unstructured {
	if a.beforePrevious == nil || a.Previous == nil {
		return nil
	}
	earlier := a.beforePrevious()
	if earlier == nil {
		return nil
	}
	outcome, _ := a.Rehearser.CarryOut(earlier, apply.Intent{Method: policies.ThreeWay, Last: earlier, Next: a.Previous})
	return outcome.Object // It is nil beside an error.
}

// OrFail returns the action for an object that stays: the apply, unless the owner gives up before it has sent anything.
func (a *Apply) OrFail() Action {
	owner := &a.Ownership.Spec.Owner
	if _, isFatal := owner.HasLostLastManifest(a.Ownership.Object); isFatal && !a.IsLeftAlone() {
		return Fail{Why: reason.Reason{Code: reason.NeedsLastManifest, About: owner.Applies.LastManifestIn}}
	}
	return a
}

// IsLeftAlone reports whether the owner never applies the object.
func (a *Apply) IsLeftAlone() bool {
	return a.Method == policies.NoMethod
}

// IsPaused reports whether the owner does not apply the object by itself until someone resumes it.
func (a *Apply) IsPaused() bool {
	signs := a.Ownership.Spec.PauseSigns(a.Ownership.Object)
	return a.Governor.IsPaused || slices.ContainsFunc(signs, func(sign policies.PauseSign) bool { return sign.StopsApplies })
}

// HasLostLastManifest is true for an object from which a client-side owner's next apply prunes nothing.
func (a *Apply) HasLostLastManifest() bool {
	isLost, _ := a.Ownership.Spec.Owner.HasLostLastManifest(a.Ownership.Object)
	return isLost && a.Method == policies.ThreeWay
}

// IsRefusedForLastApplied is true if someone has applied a copy from the cluster.
// Each later patch then sets out to remove its resourceVersion.
func (a *Apply) IsRefusedForLastApplied(refusal error) bool {
	last, hasLast := Decode(a.Live.GetAnnotations()[a.LastManifestIn])
	return hasLast && last.GetResourceVersion() != "" && strings.Contains(refusal.Error(), "metadata.resourceVersion")
}

// IsUnremarkable reports whether the object has neither a manifest to be compared with, nor a sign of an edit.
func (a *Apply) IsUnremarkable() bool {
	isEdited := slices.ContainsFunc(a.Ownership.Unexpected, func(hold habits.Hold) bool { return !hold.IsRestart() })
	isUntouched := !isEdited && a.Ownership.Object.Tracked() && !a.HasLostLastManifest()
	return isUntouched && a.Next == nil && !a.IsLeftAlone()
}

// Explain words an answer of the API server's about the object, and withholds what may be secret.
func (a *Apply) Explain(err error) string {
	return apply.Explain(err, a.Live, a.Next, a.Last)
}
