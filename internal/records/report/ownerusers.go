package report

import (
	"cmp"
	"slices"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/people"
)

// OwnerUser has written under the name of a policy's owner, while the policy names no users.
type OwnerUser struct {
	Policy string `json:"policy"`
	User   string `json:"user"`
	// Recommended is false for a user who looks like a person.
	Recommended bool `json:"recommended"`
	// Writes counts the user's deletes and removals. They may be the owner's, and so are no findings.
	Writes int `json:"writes"`
}

type policyUser struct{ policy, user string }

func (b *builder) ownerUser(policy, user string) *OwnerUser {
	found := entryOf(b.ownerUsers, policyUser{policy: policy, user: user})
	isRunByPeople := b.known[policy] != nil && b.known[policy].Spec.Owner.RunByPeople
	found.Policy = policy
	found.User = user
	found.Recommended = people.SuitsAsOwner(user, isRunByPeople)
	return found
}

// addOwnerUsers passes over a policy that has its users. Anyone else under its owner's name is then a finding.
func (b *builder) addOwnerUsers(cluster *history.Cluster) {
	hasUsers := map[string]bool{}
	for _, seen := range cluster.OwnerUsers {
		hasUsers[seen.Policy] = hasUsers[seen.Policy] || seen.Trusted
	}
	for _, seen := range cluster.OwnerUsers {
		if !hasUsers[seen.Policy] {
			b.ownerUser(seen.Policy, seen.User)
		}
	}
}

func (b *builder) addOwnersWrites(source *history.ObjectHistory) {
	for i := range source.Events {
		e := &source.Events[i]
		if e.MayBeOwner && e.Event == analysis.UnexpectedWrite && e.Fate.Counts() {
			b.ownerUser(source.Policy, e.User).Writes += int(e.Writes)
		}
	}
}

func (b *builder) isRecommendedAsOwner(policy, user string) bool {
	found := b.ownerUsers[policyUser{policy: policy, user: user}]
	return found != nil && found.Recommended
}

func (b *builder) finishOwnerUsers() (users []OwnerUser) {
	for _, user := range b.ownerUsers {
		if user.Recommended || user.Writes > 0 {
			users = append(users, *user)
		}
	}
	slices.SortFunc(users, func(x, y OwnerUser) int { return cmp.Or(cmp.Compare(x.Policy, y.Policy), cmp.Compare(x.User, y.User)) })
	return users
}
