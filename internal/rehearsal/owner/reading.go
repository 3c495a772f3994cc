package owner

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/apply"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Reading is what has been read of one component under one policy.
type Reading struct {
	Policy    string
	Component Component
	// Present are the objects that exist and stay, and Dropped those that exist and that the next manifests lack.
	Present, Dropped []*Present
	Missing          []Missing
	// Unread are the steps for the objects that could not be read, or not placed.
	Unread []Step
	// Hooks are those among the next manifests.
	Hooks []*unstructured.Unstructured
	// IsGate is true if the next manifests were given, and IsWhole if the question is about all of the component.
	IsGate, IsWhole bool
	// ChosenMethod is that of --method.
	ChosenMethod policies.Method
	// ReadMore reads an object that the run applies, and that is no part of the component. It returns nil if there is none.
	ReadMore func(ctx context.Context, manifest *unstructured.Unstructured) (*Present, error)
}

// WithManifests returns a copy in which each manifest has been through a function, as the owner puts it.
func (r Reading) WithManifests(asSent func(*unstructured.Unstructured) *unstructured.Unstructured) Reading {
	r.Present, r.Missing = slices.Clone(r.Present), slices.Clone(r.Missing)
	for i, present := range r.Present {
		r.Present[i] = new(*present)
		if present.Given != nil {
			r.Present[i].Given = asSent(present.Given)
		}
		if present.Base.Manifest != nil {
			r.Present[i].Base.Manifest = asSent(present.Base.Manifest)
		}
	}
	for i, missing := range r.Missing {
		if missing.Manifest != nil {
			r.Missing[i].Manifest = asSent(missing.Manifest)
		}
	}
	return r
}

// Missing is an object that the owner sends, and that does not exist.
type Missing struct {
	Ref
	// Manifest is the next one if it was given, and otherwise the last. It is nil if the owner keeps only names.
	Manifest   *unstructured.Unstructured
	Server     apply.Server
	IsRepeated bool
	Base       Base
}

// Base is what --base says about an object.
type Base struct {
	IsGiven bool
	// Manifest is nil if those manifests lack the object.
	Manifest *unstructured.Unstructured
}

// Present is an object that exists.
type Present struct {
	Ref
	Rehearser apply.Rehearser
	Live      *unstructured.Unstructured
	// Ownership counts every name that the policy gives the owner on this object.
	Ownership *habits.Ownership
	Flags

	// TakenFrom names the other component whose markers the live object has, if there is one.
	TakenFrom reason.Reason
	// GoneWith, if set, returns what any owner deletes when this object changes, or goes if after is nil.
	GoneWith func(ctx context.Context, before, after *unstructured.Unstructured) ([]*unstructured.Unstructured, error)
	// byListedNames counts only the names in the policy's owner.managers.
	byListedNames *habits.Ownership
}

// Labels are the live object's, with those of the given manifest on top. An object that is being adopted has the owner's only there.
func (p *Present) Labels() map[string]string {
	return labels.Merge(p.Live.GetLabels(), cmp.Or(p.Given, p.Live).GetLabels())
}

// Annotations are merged as Labels are.
func (p *Present) Annotations() map[string]string {
	return labels.Merge(p.Live.GetAnnotations(), cmp.Or(p.Given, p.Live).GetAnnotations())
}

// Flags are what the user says about an object's next apply. Each may be left out.
type Flags struct {
	// Given is the manifest of --desired.
	Given *unstructured.Unstructured
	Base  Base
	// ChosenMethod is that of --method.
	ChosenMethod policies.Method
}

// NewPresent returns an error only for an object whose metadata is malformed.
func NewPresent(rehearser apply.Rehearser, spec *policies.FieldPolicySpec, flags Flags) (*Present, error) {
	live := rehearser.Live
	parsed, parseErr := ownership.FromObject(live)
	ledger, ledgerErr := ownership.LedgerOf(live)
	if err := cmp.Or(parseErr, ledgerErr); err != nil {
		return nil, err
	}
	p := &Present{Ref: Ref{Key: cluster.KeyOf(live), APIVersion: live.GetAPIVersion()}, Rehearser: rehearser, Live: live, Flags: flags}
	var err error
	if spec.Owner.Applies.CreatesOnly.AreOn(parsed.Labels, parsed.Annotations) && (p.Given != nil || !ownerHoldsMarkers(parsed, spec)) {
		// The owner looks for these markers in its manifest alone.
		spec = new(*spec)
		spec.Owner.Reverts.NothingOn = policies.Markers{}
	}
	p.Ownership, err = habits.NewOwnership(parsed, spec.On(parsed), ledger)
	p.byListedNames = p.Ownership
	if err == nil && p.Ownership.Spec != spec {
		p.byListedNames, err = habits.NewOwnership(parsed, spec, ledger)
	}
	return p, err
}

// ownerHoldsMarkers reports whether the markers that the owner itself has written tell it only to create the object.
func ownerHoldsMarkers(object *ownership.Object, spec *policies.FieldPolicySpec) bool {
	held := func(where string, all map[string]string) map[string]string {
		all = maps.Clone(all)
		maps.DeleteFunc(all, func(key, _ string) bool {
			return !slices.ContainsFunc(object.Holders("metadata", where, key), spec.Owner.HasManager)
		})
		return all
	}
	return spec.Owner.Applies.CreatesOnly.AreOn(held("labels", object.Labels), held("annotations", object.Annotations))
}

// HasListedOwner reports whether one of the policy's own owner.managers has an entry, and not just whoever holds the owner's marker.
func (p *Present) HasListedOwner() bool {
	return p.byListedNames.HasOwner()
}

// Annotation prefers the next manifest's, because that is what an owner goes by.
func (p *Present) Annotation(key string) string {
	return cmp.Or(p.Given, p.Live).GetAnnotations()[key]
}
