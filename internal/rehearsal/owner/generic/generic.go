// Package generic is the owner of any policy, as far as the policy's keys describe it. The other owners start from it.
package generic

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Owner keeps no record, and has no hooks.
type Owner struct {
	Cluster *cluster.Client
}

// Claim takes every object.
func (Owner) Claim(_ context.Context, spec *policies.FieldPolicySpec, object *ownership.Object) (owner.Component, bool) {
	return ComponentOf(spec, object), true
}

// ComponentOf goes by the policy's keys.
func ComponentOf(spec *policies.FieldPolicySpec, object *ownership.Object) owner.Component {
	// The object's own texts would keep all of its JSON in memory.
	return owner.Component{Name: strings.Clone(spec.ComponentOf(object)), Namespace: strings.Clone(object.Namespace)}
}

// Components returns none.
func (Owner) Components(context.Context, string) ([]owner.Component, error) { return nil, nil }

// Inventory is empty.
func (Owner) Inventory(context.Context, owner.Component) (owner.Inventory, error) { return nil, nil }

// Mark knows of no marker's value.
func (Owner) Mark(_ owner.Component, object *unstructured.Unstructured) *unstructured.Unstructured {
	return object
}

// IsHook is false.
func (Owner) IsHook(map[string]string) bool { return false }

// Uninstalls nothing.
func (Owner) Uninstalls(_ context.Context, _, _ *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	return nil, nil
}

// NoteOnChange has none.
func (Owner) NoteOnChange(_, _ *unstructured.Unstructured) reason.Reason { return reason.Reason{} }

// Existing reads the objects of an inventory, and returns those that are not kept.
func (o Owner) Existing(
	ctx context.Context, inventory owner.Inventory, isKept func(*unstructured.Unstructured) bool,
) (objects []*unstructured.Unstructured, _ error) {
	for _, key := range slices.SortedFunc(maps.Keys(inventory), cluster.Key.Compare) {
		switch live, err := o.Cluster.Get(ctx, key, ""); {
		case cluster.IsAbsent(err):
		case err != nil:
			return nil, err
		case !isKept(live):
			objects = append(objects, live)
		}
	}
	return objects, nil
}

// Run applies each object as the policy says.
func (o Owner) Run(ctx context.Context, reading owner.Reading) *owner.Run {
	settingsOf := func(present *owner.Present) owner.Settings { return o.Settings(ctx, present) }
	return Controller{Run: "the next apply", SettingsOf: settingsOf}.RunOn(reading)
}
