package generic

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/habits"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Controller is an owner that applies its manifests again and again. Only Run and SettingsOf must be set.
type Controller struct {
	// Run is what its users call one go.
	Run string
	// SettingsOf is what its own resources say about an object.
	SettingsOf func(*owner.Present) owner.Settings
	// Inventory is nil if nothing shows which objects it has applied.
	Inventory owner.Inventory
	// Prunes tells whether it deletes an object that its manifests have dropped.
	Prunes func(*owner.Present) habits.Answer
	// IsMask recognises what its tools print in place of a Secret's value.
	IsMask func(value string) bool
	// Before and After are steps around those of its objects, such as hooks.
	Before, After []owner.Step
	// Notes say what the run rests on.
	Notes []reason.Reason
	// UnknownSettings are those of its own resources, and of the objects.
	UnknownSettings []string
}

// RunOn says what it does with a component's objects.
func (c Controller) RunOn(reading owner.Reading) *owner.Run {
	applyOf := func(present *owner.Present) (*owner.Apply, owner.Settings) {
		present = new(*present)
		var maskedKeys []string
		present.Given, maskedKeys = unmasked(present.Given, present.Live, c.IsMask)
		present.Base.Manifest, _ = unmasked(present.Base.Manifest, present.Live, c.IsMask)
		settings := c.SettingsOf(present)
		settings.MaskedKeys = maskedKeys
		choice := present.ChooseMethod(settings.Recorded)
		if c.Inventory != nil && !c.Inventory.Has(present.Key) {
			settings.Listing = owner.NotListed
		}
		return owner.NewApply(present, choice, settings), settings
	}
	steps := owner.NewSteps(reading, owner.Actions{
		Before: c.Before, After: c.After,
		Present: func(present *owner.Present) owner.Action {
			applied, settings := applyOf(present)
			if settings.Remakes {
				return owner.Remake{Unchanged: applied}
			}
			return applied.OrFail()
		},
		Dropped: func(present *owner.Present) owner.Action {
			applied, _ := applyOf(present)
			return c.drop(applied)
		},
		Missing: func(create owner.Create) owner.Action {
			create.Next, _ = unmasked(create.Next, nil, c.IsMask)
			if c.Inventory == nil {
				return create
			}
			return create.Known(c.Inventory.Has(create.Server.Key), nil)
		},
	})
	return owner.NewRun(c.Run, reading, steps, owner.Overall{Notes: c.Notes, UnknownSettings: c.UnknownSettings})
}

func (c Controller) drop(unchanged *owner.Apply) owner.Action {
	prunes := habits.Perhaps
	if c.Prunes != nil {
		prunes = c.Prunes(&unchanged.Present)
	}
	switch prunes {
	case habits.Yes:
		return owner.Delete{Unchanged: unchanged, IfRefused: reason.DeleteRefused}
	case habits.No:
		return owner.Keep{Unchanged: unchanged}
	default:
		return owner.MayDelete{Unchanged: unchanged}
	}
}

// Governors lists the resources of a kind in all namespaces, or else in one. It passes over what the user may not read.
func Governors[T any](ctx context.Context, c *cluster.Client, kind policies.Governor, namespace string) ([]*cluster.Decoded[T], error) {
	all, err := cluster.ListOnce[T](ctx, c, schema.ParseGroupKind(string(kind)), "")
	if apierrors.IsForbidden(err) && namespace != "" {
		all, err = cluster.ListOnce[T](ctx, c, schema.ParseGroupKind(string(kind)), namespace)
	}
	if err == nil || cluster.IsAbsent(err) || apierrors.IsForbidden(err) {
		return all, nil
	}
	return nil, fmt.Errorf("the kind %s: %w", kind, err)
}

// Governed returns the component of a governing resource. Without a namespace of its own, it has that of most of its objects.
func Governed(name string, governor *ownership.Object, namespace string, inventory owner.Inventory) owner.Component {
	counts, most := map[string]int{}, ""
	for key := range inventory {
		counts[key.Namespace]++
	}
	delete(counts, "")
	for _, candidate := range slices.Sorted(maps.Keys(counts)) {
		if counts[candidate] > counts[most] {
			most = candidate
		}
	}
	return owner.Component{
		Name: strings.Clone(name), Namespace: cmp.Or(namespace, most),
		Governor: types.NamespacedName{Namespace: governor.Namespace, Name: governor.Name},
	}
}
