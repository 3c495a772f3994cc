package report

import (
	"slices"
	"strings"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/fields/ownership"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
	"github.com/fieldwatch/fieldwatch/internal/records/people"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// recurring is how many writes make a writer worth a rule, and how many values show that something varies.
const recurring = 3

// needs is what a policy would have to allow one writer.
type needs struct {
	manager, user string
	writes        int
	// scanned counts the objects in which only a scan shows the manager.
	scanned, fights int
	lastScanned     *ObjectRef
	// byKind has where each path was written. The path of a create or a delete is empty.
	byKind    map[string]usages
	unnamable bool
}

// usages are by path, or by pattern.
type usages map[string]*usage

// usage is where and when a writer wrote a field.
type usage struct {
	namespaces, names variety
	objects, writes   int
	first, last       time.Time
}

// variety has the distinct values of something, until there are enough of them to show that it varies.
type variety []string

func (v variety) varies() bool { return len(v) >= recurring }

func (v *variety) add(values ...string) {
	for _, value := range values {
		if !v.varies() && !slices.Contains(*v, value) {
			*v = append(*v, value)
		}
	}
}

// limit returns the values that a rule is to be limited to, which are none if they vary.
func (v variety) limit() []string {
	if v.varies() || slices.Contains(v, "") {
		return nil
	}
	return slices.Sorted(slices.Values(v))
}

func (u *usage) add(more *usage) {
	u.namespaces.add(more.namespaces...)
	u.names.add(more.names...)
	u.objects += more.objects
	u.writes += more.writes
	u.first = history.Earlier(u.first, more.first)
	u.last = history.Later(u.last, more.last)
}

// isHabit is false for one-off edits, even if one afternoon's work took several of them.
func (u *usage) isHabit() bool {
	return u.objects >= recurring || (u.writes >= recurring && u.last.Sub(u.first) > 24*time.Hour)
}

// add leaves out borrowed names, reverts and edits of managedFields, which call for a look and not for a rule.
func (n *needs) add(f *ListedFinding) {
	isSuspect := f.Reason == analysis.WrongUser || f.Manager == ownership.PlanManager ||
		slices.Contains([]analysis.Change{outlook.Reset, outlook.Untracked, outlook.Stuck, analysis.Reassigned}, f.Change)
	if isSuspect || f.Allowed || f.Outlook == outlook.NotStored || (f.Change == outlook.HeldOnly && !f.Outlook.Meaning().Open) {
		return
	}
	if n.byKind == nil {
		n.byKind = map[string]usages{}
	}
	if !f.noManager {
		n.manager = f.Manager
	}
	if !f.noUser {
		n.user = f.User
	}
	if f.Change == outlook.HeldOnly && f.ObjectRef != n.lastScanned {
		n.scanned++
		n.lastScanned = f.ObjectRef
	}
	isUndone := f.Outlook == outlook.Fight || f.Outlook == outlook.Overrides || f.Outlook == outlook.Reclaimed
	if n.isPerson() && (isUndone || f.Overlap == analysis.Taken) {
		return // A person who edits the owner's field is to be told, and not allowed.
	}
	if isUndone {
		n.fights++
	}
	if !isLiteral(f.Path) || !isLiteral(f.Kind) || !isLiteral(f.Namespace) || !isLiteral(f.Name) {
		n.unnamable = true
		return
	}
	if n.byKind[f.Kind] == nil {
		n.byKind[f.Kind] = usages{}
	}
	found := usage{namespaces: variety{f.Namespace}, names: variety{f.Name}, objects: 1, writes: f.Count, first: f.First, last: f.Last}
	entryOf(n.byKind[f.Kind], f.Path).add(&found)
}

func (n *needs) isRecurring() bool {
	return n.byKind != nil && max(n.writes, n.scanned) >= recurring
}

// isPerson is also true for a program that people write through.
func (n *needs) isPerson() bool {
	usesHandTool := people.IsHandTool(n.manager) && (!people.IsServiceAccount(n.user) || !strings.HasPrefix(n.manager, "kubectl"))
	return usesHandTool || people.IsPerson(n.user)
}

// isAnyone is true for a rule that would allow every user of a tool such as kubectl.
func (n *needs) isAnyone() bool {
	return n.user == "" && people.IsHandTool(n.manager)
}

// isLiteral reports whether a rule can name exactly this text: a * would match
// more, a cut text nothing, and an unprintable one could not be reviewed.
func isLiteral(text string) bool {
	return !strings.Contains(text, "*") && !record.IsCut(text) && printable.Text(text) == text
}
