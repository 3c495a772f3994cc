// Package ownerusers remembers who has written under the owners' manager names. That never makes
// anyone the owner. It shows whose deletes and removals, which have no name, may be the owner's.
package ownerusers

import (
	"slices"
	"strings"
	"sync"
)

// The bounds keep all uses within one ConfigMap.
const (
	maxUses     = 500
	maxUseBytes = 1024
)

// Use is one user's writing under one manager name of a policy's owner.
type Use struct {
	Policy  string `json:"policy"`
	Manager string `json:"manager"`
	User    string `json:"user"`
}

// Set is safe for concurrent use.
type Set struct {
	added chan struct{}

	mu sync.RWMutex
	// shared are those that the replicas have stored, and unshared those that only this one has seen.
	shared, unshared []Use
}

// NewSet returns an empty set.
func NewSet() *Set {
	return &Set{added: make(chan struct{}, 1)}
}

// Added has a value once Add has changed the set.
func (s *Set) Added() <-chan struct{} { return s.added }

// IsNew reports whether Add would change the set.
func (s *Set) IsNew(use Use) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.isNew(use)
}

func (s *Set) isNew(use Use) bool {
	fits := !s.isFull() && len(use.Policy)+len(use.Manager)+len(use.User) <= maxUseBytes
	return fits && !slices.Contains(s.shared, use) && !slices.Contains(s.unshared, use)
}

func (s *Set) isFull() bool {
	return len(s.shared)+len(s.unshared) >= maxUses
}

// Add reports whether the user is new for that policy.
func (s *Set) Add(use Use) (isNewUser bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.isNew(use) {
		return false
	}
	isNewUser = !s.hasUser(use.Policy, use.User)
	// The names are slices of a review, which they would keep in memory.
	s.unshared = append(s.unshared, Use{Policy: use.Policy, Manager: strings.Clone(use.Manager), User: strings.Clone(use.User)})
	select {
	case s.added <- struct{}{}:
	default:
	}
	return isNewUser
}

// HasUser reports whether the user has written under any name of the policy's owner.
func (s *Set) HasUser(policy, user string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.hasUser(policy, user)
}

func (s *Set) hasUser(policy, user string) bool {
	return s.has(func(use Use) bool { return use.Policy == policy && use.User == user })
}

// HasUsersOf reports whether any user is known for one name. A full set may have missed the owner, and says no.
func (s *Set) HasUsersOf(policy, manager string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return !s.isFull() && s.has(func(use Use) bool { return use.Policy == policy && use.Manager == manager })
}

func (s *Set) has(matches func(Use) bool) bool {
	return slices.ContainsFunc(s.shared, matches) || slices.ContainsFunc(s.unshared, matches)
}

// All returns the shared uses, and then the others in the order in which they were seen.
func (s *Set) All() []Use {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Concat(s.shared, s.unshared)
}

// Unshared returns the uses that SetShared has not been given yet.
func (s *Set) Unshared() []Use {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(s.unshared)
}

// SetShared takes all that the replicas have stored. A use that was shared, and no longer is, is forgotten.
func (s *Set) SetShared(uses []Use) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shared = uses[:min(len(uses), maxUses)]
	s.unshared = slices.DeleteFunc(s.unshared, func(use Use) bool { return slices.Contains(s.shared, use) })
}
