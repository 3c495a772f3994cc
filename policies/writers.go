package policies

import (
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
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

// HasManagerOn is HasManager for objects of a kind, given as Kind.group.
func (o *Owner) HasManagerOn(name, kind string) bool {
	return o.HasManager(name) || pattern.Any(o.managersOn(kind), name)
}

func (o *Owner) managersOn(kind string) (names []string) {
	for _, more := range o.ManagersOn {
		if pattern.Any(more.Kinds, kind) {
			names = append(names, more.Managers...)
		}
	}
	return names
}

// HasUser reports whether the user is one of the owner's.
func (o *Owner) HasUser(user string) bool {
	return pattern.Any(o.Users, user)
}

// Is reports whether the writer is the owner.
func (o *Owner) Is(w Writer) bool {
	switch {
	case len(o.Users) == 0 || w.NameOnly:
		return o.HasManager(w.Manager)
	case o.RunByPeople && w.Manager != "":
		return o.HasUser(w.User) && o.HasManager(w.Manager)
	default:
		return o.HasUser(w.User)
	}
}

// ExpectsStatusOf reports whether a writer is a program that may keep an object's status without a rule.
func (s *FieldPolicySpec) ExpectsStatusOf(w Writer) bool {
	// A write that only removes a field has no name.
	isProgram := !strings.HasPrefix(w.Manager, "kubectl") && (w.Manager != "" || strings.HasPrefix(w.User, "system:"))
	return isProgram && !s.JudgeStatus && !s.Owner.HasManager(w.Manager)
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

// PermitOn joins the allow rules that match a writer on one object.
func (s *FieldPolicySpec) PermitOn(w Writer, kind, namespace, name string) Permit {
	var permit Permit
	known, vouched := s.Owner.HasManager(w.Manager), false
	for i := range s.Allow {
		rule := &s.Allow[i]
		if !rule.admitsObject(kind, namespace, name) || !pattern.Admits(rule.Managers, w.Manager) {
			continue
		}
		named := len(rule.Managers) > 0
		known = known || (named && !rule.SharedNames)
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

func (r *Rule) admitsObject(kind, namespace, name string) bool {
	return pattern.Admits(r.Kinds, kind) && pattern.Admits(r.Namespaces, namespace) && pattern.Admits(r.Names, name)
}

func (r *Rule) admitsUser(w Writer) bool {
	if w.NameOnly {
		return len(r.Managers) > 0 || len(r.Users)+len(r.Groups) == 0
	}
	return pattern.Admits(r.Users, w.User) && pattern.Admits(r.Groups, w.Groups...)
}

func (r *Rule) isEmpty() bool {
	return len(slices.Concat(r.Managers, r.Users, r.Groups, r.Kinds, r.Namespaces, r.Names, r.Fields)) == 0
}
