package webhook

import (
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

func ownerUserOf(policy *policies.FieldPolicy, user string) record.OwnerUser {
	return record.OwnerUser{Policy: policy.Name, User: user, Trusted: policy.Spec.Owner.HasUser(user)}
}

// mayShowNewOwnerUser reports whether a review that changes nothing is worth parsing all the same. An owner at rest sends no others.
func (a *auditor) mayShowNewOwnerUser(review *review) bool {
	manager, user := review.manager(), review.user()
	for policy := range a.policies().All() {
		if policy.Spec.Owner.HasManager(manager) && a.log.IsNewOwnerUser(ownerUserOf(policy, user)) {
			return true
		}
	}
	return false
}

// noteOwnerUsers logs who writes under an owner's name. It never makes that user the owner.
func (a *auditor) noteOwnerUsers(review *review, before, after *ownership.Object, bounds []policies.Bound) {
	if after == nil || review.subresource == "scale" {
		return
	}
	manager := review.manager()
	for _, bound := range bounds {
		user := ownerUserOf(bound.Policy, review.user())
		if !a.log.IsNewOwnerUser(user) || !bound.Policy.Spec.Manages(after) {
			continue
		}
		owner := &bound.Policy.Spec.On(after).Owner
		if owner.HasManager(manager) || (manager == "" && ownership.Updated(before, after, owner.HasManager)) {
			a.log.NoteOwnerUser(user)
		}
	}
}
