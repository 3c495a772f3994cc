package owner

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fieldwatch/fieldwatch/internal/cluster"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

// Governor is the resource that tells an owner how to apply an object. It is zero if there is none.
type Governor struct {
	Kind string
	// Name is empty if there should be such a resource, and it is not to be had in this cluster.
	Name     string
	IsPaused bool
	// Run and Start are set for an owner with several sorts of run: which one is meant, and the command that starts it.
	Run, Start string
}

// IsAssumed reports whether the owner's defaults stand in for the resource.
func (g Governor) IsAssumed() bool {
	return g.Kind != "" && g.Name == ""
}

// ReadGovernor reads the resource that governs an object, and notes in the settings how that went.
func ReadGovernor[T any](ctx context.Context, c *cluster.Client, key cluster.Key, present *Present, into *Settings) (_ *T, isRead bool) {
	resource, err := cluster.GetOnce[T](ctx, c, key)
	if err != nil {
		into.MissGovernor(key.Kind, key.String(), err)
		return nil, false
	}
	into.SetGovernor(resource.Metadata, present)
	return &resource.Content, true
}

// SetGovernor notes a resource that has been read.
func (s *Settings) SetGovernor(resource *ownership.Object, present *Present) {
	signs := present.Ownership.Spec.PauseSigns(resource)
	s.Governor = Governor{
		Kind:     resource.Kind,
		Name:     record.ObjectName(resource.Kind, resource.Namespace, resource.Name),
		IsPaused: slices.ContainsFunc(signs, func(sign policies.PauseSign) bool { return sign.StopsController }),
	}
}

// MissGovernor assumes the owner's defaults for a resource that is in another cluster, or that is not the user's to read.
// After any other failure, the method is in doubt.
func (s *Settings) MissGovernor(kind, what string, err error) {
	if cluster.IsAbsent(err) || apierrors.IsForbidden(err) {
		s.Governor = Governor{Kind: kind}
	} else {
		s.Recorded = MethodChoice{Doubt: reason.ForUnread(what, err)}
	}
}
