package runs

import (
	"cmp"
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/policies"
)

// errNotAsked is for an object that the flags leave out, or that has gone and is not missed.
var errNotAsked = errors.New("not asked for")

// runKey is what the objects of one run share.
type runKey struct {
	component ownedComponent
	policy    string
}

// readResult is what became of the read of a candidate. Unless it has an error, it is either present or missing.
type readResult struct {
	*candidate
	run       runKey
	present   *owner.Present
	missing   owner.Missing
	takenFrom reason.Reason
	err       error
}

// runsOf reads a batch. That is one run, unless its objects turn out to have several owners or policies.
func (f *Finder) runsOf(ctx context.Context, of ownedComponent, batch []*candidate) (runs []*owner.Run) {
	readings := map[runKey]*owner.Reading{}
	if f.isGivenWhole[of] || len(f.hooks[of]) > 0 {
		readings[f.runKeyOf(of)] = f.newReading(f.runKeyOf(of))
		readings[f.runKeyOf(of)].Hooks = f.hooks[of]
	}
	for _, s := range cluster.Concurrently(batch, func(c *candidate) *readResult { return f.read(ctx, c) }) {
		if errors.Is(s.err, errNotAsked) {
			continue
		}
		if readings[s.run] == nil {
			readings[s.run] = f.newReading(s.run)
		}
		switch reading := readings[s.run]; {
		case s.err != nil:
			reading.Unread = append(reading.Unread, owner.Step{Ref: s.Ref, Action: owner.Unknown{Why: reason.Of(s.err)}})
		case s.present == nil:
			reading.Missing = append(reading.Missing, s.missing)
		case s.isDropped:
			reading.Dropped = append(reading.Dropped, s.present)
		default:
			reading.Present = append(reading.Present, s.present)
		}
	}
	for of, reading := range readings {
		runs = append(runs, of.component.owner.Run(ctx, *reading))
	}
	return runs
}

func (f *Finder) newReading(of runKey) *owner.Reading {
	scope, isGate := f.options.Scan, f.options.Desired != nil
	isAskedByName := f.isGivenWhole[of.component] || (!isGate && scope.Component != "")
	return &owner.Reading{
		Policy: of.policy, Component: of.component.Component, ChosenMethod: f.options.Method,
		IsGate: isGate, IsWhole: isAskedByName && len(scope.Targets) == 0 && scope.Selector.Empty(),
		ReadMore: func(ctx context.Context, manifest *unstructured.Unstructured) (*owner.Present, error) {
			return f.readMore(ctx, f.policyOfComponent(of.component), manifest)
		},
	}
}

func (f *Finder) readMore(ctx context.Context, policy *policies.FieldPolicy, manifest *unstructured.Unstructured) (*owner.Present, error) {
	live, err := f.client.Get(ctx, cluster.KeyOf(manifest), manifest.GetAPIVersion())
	switch {
	case cluster.IsAbsent(err):
		return nil, nil
	case err != nil:
		return nil, reason.ForUnread("the object", err)
	case policy == nil:
		return nil, reason.Reason{Code: reason.Unmanaged}
	}
	present, err := f.present(ctx, live, &policy.Spec, manifest, true)
	if err == nil {
		present.Ownership.Unexpected = nil // The owner does not manage it, so nobody's field is unexpected.
	}
	return present, err
}

func (f *Finder) read(ctx context.Context, original *candidate) *readResult {
	c := new(*original)
	s := &readResult{candidate: c, run: f.runKeyOf(c.component)}
	inventory, inventoryErr := c.component.owner.Inventory(ctx, c.component.Component)
	manifest := cmp.Or(c.given, inventory.Manifest(c.Key))
	if manifest != nil {
		c.APIVersion = manifest.GetAPIVersion()
	} else if resource := f.client.Preferred(c.GroupKind); c.APIVersion == "" {
		c.APIVersion = schema.GroupVersion{Group: resource.Group, Version: resource.Version}.String()
	}
	live, getErr := f.get(ctx, c)
	isMissing := cluster.IsAbsent(getErr)
	isSent := !c.isDropped && (manifest != nil || inventory.Has(c.Key))
	if isMissing && !isSent {
		return &readResult{err: errNotAsked}
	}
	policy, policyErr := f.assign(ctx, s, live, manifest)
	switch {
	case policyErr != nil, inventoryErr != nil:
		s.err = cmp.Or(policyErr, inventoryErr)
	case isMissing && c.namespaceIsGuess:
		s.err = reason.Reason{Code: reason.NamespaceGuessed, About: c.Namespace}
	case isMissing:
		s.missing = owner.Missing{Ref: c.Ref, Manifest: manifest, Server: f.serverOf(c.Ref), IsRepeated: c.isRepeated, Base: f.base.of(c.Ref)}
	case getErr != nil:
		s.err = getErr
	default:
		if s.present, s.err = f.present(ctx, live, &policy.Spec, c.given, manifest != nil); s.err == nil {
			s.present.GoneWith = f.goneWith
			s.present.TakenFrom = s.takenFrom
			f.noteChange(live, c.given)
		}
	}
	return s
}

// noteChange asks each owner about a manifest, which may be nil, because any of them may install others from it.
func (f *Finder) noteChange(live, next *unstructured.Unstructured) {
	if next == nil {
		return
	}
	for _, o := range f.owners {
		if note := o.NoteOnChange(live, next); !note.IsZero() {
			f.mutex.Lock()
			f.note(note)
			f.mutex.Unlock()
		}
	}
}

// get returns an error that is a reason, unless the object is absent.
func (f *Finder) get(ctx context.Context, c *candidate) (*unstructured.Unstructured, error) {
	if c.given != nil && c.given.GetName() == "" {
		return nil, reason.Reason{Code: reason.Nameless}
	}
	live, err := f.client.Get(ctx, c.Key, c.APIVersion)
	wanted := f.options.Scan.Namespace
	isBroughtAlong := wanted != "" && c.Namespace != wanted && c.given == nil
	switch {
	case err == nil || cluster.IsAbsent(err):
		return live, err
	case apierrors.IsForbidden(err) && isBroughtAlong:
		return nil, reason.Reason{Code: reason.OutOfReach, Message: err.Error()}
	default:
		return nil, reason.ForUnread("the object", err)
	}
}

func (f *Finder) serverOf(ref owner.Ref) apply.Server {
	return apply.NewServer(f.client, ref.Key, ref.APIVersion)
}

// present reads an object again in the version of the owner's entry, unless a manifest has set the version.
func (f *Finder) present(
	ctx context.Context, live *unstructured.Unstructured, spec *policies.FieldPolicySpec, given *unstructured.Unstructured, isSet bool,
) (*owner.Present, error) {
	kind, err := f.schemas.Kind(live.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	ref := owner.Ref{Key: cluster.KeyOf(live), APIVersion: live.GetAPIVersion()}
	rehearser := apply.Rehearser{
		Kind: kind, Live: live, Server: f.serverOf(ref),
		Resource: f.client.Preferred(ref.GroupKind).Name, HasStatus: f.client.HasStatus(live.GroupVersionKind()),
	}
	present, err := owner.NewPresent(rehearser, spec, owner.Flags{Given: given, Base: f.base.of(ref), ChosenMethod: f.options.Method})
	if err != nil || isSet || present.OwnersVersion() == ref.APIVersion {
		return present, err
	}
	moved, err := f.client.Get(ctx, ref.Key, present.OwnersVersion())
	switch {
	case errors.Is(err, cluster.ErrNotServed):
		return present, nil
	case err != nil:
		return nil, reason.ForUnread("the object", err)
	default:
		return f.present(ctx, moved, spec, given, true)
	}
}
