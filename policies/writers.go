package policies

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
)

// Writer is who wrote to an object.
type Writer struct {
	// Manager is empty when unknown.
	Manager string
	User    string
	Groups  []string
	// NameOnly is true for an entry of managedFields, which tells no user.
	NameOnly bool
}

// HasManager reports whether the name is one of the owner's.
func (o *Owner) HasManager(name string) bool {
	return matchesAny(o.Managers, name)
}

// Is reports whether the writer is the owner.
func (o *Owner) Is(w Writer) bool {
	if len(o.Users) > 0 && !w.NameOnly {
		return matchesAny(o.Users, w.User)
	}
	return o.HasManager(w.Manager)
}

// Permit is what a policy allows a writer, other than the owner, on one kind.
type Permit struct {
	// Everything covers each field, and creating and deleting too.
	Everything bool
	// BorrowedName is true when the policy knows the manager name only from other users.
	BorrowedName bool

	fields []string
}

// Partial reports whether a rule matches that lists fields.
func (p Permit) Partial() bool {
	return len(p.fields) > 0
}

// Covers reports whether the writer may change the field.
func (p Permit) Covers(path ownership.Path) bool {
	return p.Everything || p.Partial() && coversPath(p.fields, path)
}

// PermitFor joins the allow rules that match a writer and a kind, given as Kind.group.
func (s *FieldPolicySpec) PermitFor(w Writer, kind string) Permit {
	var permit Permit
	known, vouched := s.Owner.HasManager(w.Manager), false
	for i := range s.Allow {
		rule := &s.Allow[i]
		if !admits(rule.Kinds, kind) || !admits(rule.Managers, w.Manager) {
			continue
		}
		named := len(rule.Managers) > 0
		known = known || named
		if !rule.admitsUser(w) {
			continue
		}
		vouched = vouched || named
		permit.Everything = permit.Everything || len(rule.Fields) == 0
		permit.fields = append(permit.fields, rule.Fields...)
	}
	permit.BorrowedName = known && !vouched
	return permit
}

func (r *Rule) admitsUser(w Writer) bool {
	if w.NameOnly {
		return len(r.Managers) > 0 || len(r.Users)+len(r.Groups) == 0
	}
	return admits(r.Users, w.User) && admits(r.Groups, w.Groups...)
}

func (r *Rule) isEmpty() bool {
	return len(slices.Concat(r.Managers, r.Users, r.Groups, r.Kinds, r.Fields)) == 0
}
