package runs

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/argocd"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/flux"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/gardener"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/generic"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/helm"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner/kubectl"
	"github.com/fieldwatch/fieldwatch/policies"
)

// allOwners are asked in this order whose an object is. The last one takes any.
// It also returns the way from a record that the input names to its component.
func allOwners(
	ctx context.Context, client *cluster.Client, desired *Desired,
) ([]owner.Interface, func(types.NamespacedName) ownedComponent) {
	base := generic.Owner{Cluster: client}
	releases := helm.New(base, cmp.Or(desired, &Desired{}).renderings)
	return []owner.Interface{
			flux.HelmController{Owner: releases},
			&flux.KustomizeController{Owner: base},
			argocd.New(ctx, base),
			&gardener.Owner{Owner: base},
			releases,
			kubectl.Owner{Owner: base},
			base,
		}, func(name types.NamespacedName) ownedComponent {
			return ownedComponent{owner: releases, Component: helm.Component(name)}
		}
}

// ownedComponent is a component, and the owner that applies it.
type ownedComponent struct {
	owner owner.Interface
	owner.Component
}

func (f *Finder) claimedComponent(ctx context.Context, spec *policies.FieldPolicySpec, object *ownership.Object) (found ownedComponent) {
	for _, found.owner = range f.owners {
		var isClaimed bool
		if found.Component, isClaimed = found.owner.Claim(ctx, spec, object); isClaimed {
			break
		}
	}
	return found
}

// noComponent is for a manifest that nothing ties to a component.
func (f *Finder) noComponent() ownedComponent {
	return ownedComponent{owner: f.owners[len(f.owners)-1]}
}
