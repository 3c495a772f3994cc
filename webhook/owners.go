package webhook

import (
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/records/ownerusers"
	"github.com/fieldwatch/fieldwatch/policies"
)

// mayShowNewOwnerUser reports whether a review that changes nothing is worth parsing all the same. An owner at rest sends no others.
func (a *auditor) mayShowNewOwnerUser(review *review) bool {
	manager, user := review.manager(), review.user()
	for policy := range a.policies().All() {
		if policy.Spec.Owner.HasManager(manager) && a.log.OwnerUsers().IsNew(ownerusers.Use{Policy: policy.Name, Manager: manager, User: user}) {
			return true
		}
	}
	return false
}

// noteOwnerUsers remembers who writes under an owner's name. It never makes that user the owner.
//
// Only managed objects count, because a name such as "manager" is many programs'. A tool like Helm is the exception:
// it writes seldom, and its own bookkeeping is all that comes before the deletes of an uninstall.
func (a *auditor) noteOwnerUsers(review *review, before, after *ownership.Object, bounds []policies.Bound) {
	if after == nil || review.subresource == "scale" {
		return
	}
	for _, bound := range bounds {
		if spec := &bound.Policy.Spec; spec.Manages(after) {
			a.noteOwnerUser(review, before, after, bound.Policy.Name, spec.On(after).Owner.HasManager)
		}
	}
	for policy := range a.policies().All() {
		if policy.Spec.Owner.RunByPeople {
			isOwners := func(manager string) bool { return policy.Spec.Owner.HasManagerOn(manager, after.GroupKind()) }
			a.noteOwnerUser(review, before, after, policy.Name, isOwners)
		}
	}
}

func (a *auditor) noteOwnerUser(review *review, before, after *ownership.Object, policy string, isOwners func(manager string) bool) {
	use := ownerusers.Use{Policy: policy, Manager: review.manager(), User: review.user()}
	if use.Manager == "" {
		use.Manager = ownership.Updater(before, after, isOwners)
	}
	if use.Manager != "" && isOwners(use.Manager) && a.log.OwnerUsers().IsNew(use) {
		a.log.NoteOwnerUser(use)
	}
}

func (a *auditor) isOwnerUser(policyName, user string) bool {
	for policy := range a.policies().All() {
		if policy.Name == policyName && policy.Spec.Owner.HasUser(user) {
			return true
		}
	}
	return false
}
