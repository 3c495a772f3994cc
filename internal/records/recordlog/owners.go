package recordlog

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/records/ownerusers"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// maxUsersPerPolicy keeps one policy's borrowed names from crowding the other policies out of a heartbeat.
const maxUsersPerPolicy = 8

// OwnerUsers returns who has been seen to write under the owners' names.
func (l *Log) OwnerUsers() *ownerusers.Set { return l.ownerUsers }

// SetOwnerCheck gives the log a way to ask whether a policy names a user now, which it may not have done when the user wrote.
func (l *Log) SetOwnerCheck(isOwnerUser func(policy, user string) bool) {
	l.isOwnerUser.Store(&isOwnerUser)
}

func (l *Log) isTrusted(use ownerusers.Use) bool {
	isOwnerUser := l.isOwnerUser.Load()
	return isOwnerUser != nil && (*isOwnerUser)(use.Policy, use.User)
}

// listOwnerUsers returns as many as a heartbeat has room for.
func (l *Log) listOwnerUsers() (users []record.OwnerUser) {
	ofPolicy := map[string]int{}
	for _, use := range l.ownerUsers.All() {
		user := record.OwnerUser{Policy: use.Policy, User: use.User, Trusted: l.isTrusted(use)}
		if ofPolicy[use.Policy] < maxUsersPerPolicy && len(users) < record.MaxOwnerUsers && !slices.Contains(users, user) {
			ofPolicy[use.Policy]++
			users = append(users, user)
		}
	}
	return users
}

// NoteOwnerUser adds a user to the heartbeats. One that the policy does not name is announced at once.
func (l *Log) NoteOwnerUser(use ownerusers.Use) {
	if l.ownerUsers.Add(use) && !l.isTrusted(use) {
		l.options.Diagnostics.Info("A user writes under the owner's manager name. "+
			"Anyone can, so check that it is the owner before you set the flag",
			"policy", use.Policy, "user", use.User, "flag", "--owner-user="+use.Policy+"="+use.User)
		l.Heartbeat()
	}
}
