package recordlog

import (
	"slices"
	"strings"
	"sync"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// maxUsersPerPolicy keeps one policy's borrowed names from crowding out the other policies.
const maxUsersPerPolicy = 8

// ownerUsers are the users that have written under the owners' names, in the order in which they were first seen.
type ownerUsers struct {
	mu   sync.RWMutex
	seen []record.OwnerUser
}

func (o *ownerUsers) list(isOwnerUser func(policy, user string) bool) []record.OwnerUser {
	o.mu.RLock()
	defer o.mu.RUnlock()
	users := slices.Clone(o.seen)
	if isOwnerUser == nil {
		return users
	}
	for i, user := range users {
		users[i].Trusted = isOwnerUser(user.Policy, user.User)
	}
	return users
}

// isNews reports whether add would change anything.
func (o *ownerUsers) isNews(user record.OwnerUser) bool {
	ofPolicy := 0
	for _, seen := range o.seen {
		if seen.Policy != user.Policy {
			continue
		}
		ofPolicy++
		if seen.User == user.User {
			return seen.Trusted != user.Trusted
		}
	}
	return ofPolicy < maxUsersPerPolicy && len(o.seen) < record.MaxOwnerUsers
}

// IsNewOwnerUser lets a caller save the work of making sure before it calls NoteOwnerUser.
func (l *Log) IsNewOwnerUser(user record.OwnerUser) bool {
	l.ownerUsers.mu.RLock()
	defer l.ownerUsers.mu.RUnlock()
	return l.ownerUsers.isNews(user)
}

// NoteOwnerUser adds a user to the heartbeats. One that the policy does not name is announced at once.
func (l *Log) NoteOwnerUser(user record.OwnerUser) {
	o := &l.ownerUsers
	o.mu.Lock()
	isNews := o.isNews(user)
	if isNews {
		user.User = strings.Clone(user.User) // It is a slice of a review.
		o.seen = append(slices.DeleteFunc(o.seen, func(seen record.OwnerUser) bool {
			return seen.Policy == user.Policy && seen.User == user.User
		}), user)
	}
	o.mu.Unlock()
	if isNews && !user.Trusted {
		l.options.Diagnostics.Info("A user writes under the owner's manager name. "+
			"Anyone can, so check that it is the owner before you set the flag",
			"policy", user.Policy, "user", user.User, "flag", "--owner-user="+user.Policy+"="+user.User)
		l.Heartbeat()
	}
}
