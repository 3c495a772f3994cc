package policies

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/pattern"
)

// Writer is who wrote to an object.
//
// +kubebuilder:object:generate=false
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
	return pattern.Any(o.Managers, name)
}

// Is reports whether the writer is the owner.
func (o *Owner) Is(w Writer) bool {
	if len(o.Users) > 0 && !w.NameOnly {
		return pattern.Any(o.Users, w.User)
	}
	return o.HasManager(w.Manager)
}

// Permit is what a policy allows a writer, other than the owner, on one kind.
//
// +kubebuilder:object:generate=false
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
	return p.Coverage()(path)
}

// Coverage is Covers for many paths, each given as its steps. The function is for one goroutine at a time.
func (p Permit) Coverage() func(path []string) bool {
	if p.Everything || !p.Partial() {
		return func([]string) bool { return p.Everything }
	}
	return pattern.NewPaths(p.fields).Covers
}

// PermitFor joins the allow rules that match a writer and a kind, given as Kind.group.
func (s *FieldPolicySpec) PermitFor(w Writer, kind string) Permit {
	var permit Permit
	known, vouched := s.Owner.HasManager(w.Manager), false
	for i := range s.Allow {
		rule := &s.Allow[i]
		if !pattern.Admits(rule.Kinds, kind) || !pattern.Admits(rule.Managers, w.Manager) {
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
	return pattern.Admits(r.Users, w.User) && pattern.Admits(r.Groups, w.Groups...)
}

func (r *Rule) isEmpty() bool {
	return len(slices.Concat(r.Managers, r.Users, r.Groups, r.Kinds, r.Fields)) == 0
}
