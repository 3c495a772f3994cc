package scan

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/audit"
	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// Table gathers findings, to print them by component.
type Table struct {
	sections map[section][]row
}

type section struct{ policy, component string }

type row struct{ object, manager, field, held string }

// Add keeps what is worth showing of an inventory record.
func (t *Table) Add(record *audit.Record) error {
	if t.sections == nil {
		t.sections = map[section][]row{}
	}
	object := audit.ObjectName(record.Kind, record.Namespace, record.Name)
	add := func(manager, field, held string) {
		at := section{record.Policy, record.Component}
		t.sections[at] = append(t.sections[at], row{object, manager, field, held})
	}
	if record.Paused {
		add("-", "(paused: the owner does not reconcile it)", "-")
	}
	if record.Status == audit.Untracked {
		add("unknown", "(untracked: it has no managedFields)", "-")
	}
	listed := 0
	for _, manager := range record.Managers {
		for _, field := range manager.Fields {
			listed++
			add(manager.Name, field.Path, heldHow(field))
		}
		if more := manager.FieldCount - len(manager.Fields); more > 0 {
			listed += more
			add(manager.Name, fmt.Sprintf("(and %d more)", more), "-")
		}
	}
	if listed < record.FieldCount {
		add("(more managers)", fmt.Sprintf("(and %d more)", record.FieldCount-listed), "-")
	}
	return nil
}

func heldHow(field audit.Field) string {
	switch {
	case field.Exclusive:
		return "exclusive"
	case field.Overlap == audit.Shared:
		return "shared with the owner"
	default:
		return "shared with " + strings.Join(field.Others, ", ")
	}
}

// Print writes the findings, and ends with the counts.
func (t *Table) Print(out io.Writer, summary *audit.Record) error {
	page := printable.NewPage(out)
	for _, at := range slices.SortedFunc(maps.Keys(t.sections), compareSections) {
		page.Line("%s (policy %s)", cmp.Or(at.component, "Objects of no component"), at.policy)
		page.Row("", "OBJECT", "MANAGER", "FIELD", "HELD")
		rows := t.sections[at]
		slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.object, b.object) })
		for _, r := range rows {
			page.Row("", r.object, r.manager, r.field, r.held)
		}
		page.Line("")
	}
	for _, source := range summary.Unreadable {
		page.Line("Could not read %s: %s", source.Resource, source.Error)
	}
	if more := summary.UnreadableCount - len(summary.Unreadable); more > 0 {
		page.Line("Could not read %d more.", more)
	}
	page.Line("%s.", strings.Replace(summary.Message, "scanned", "Scanned", 1))
	return page.Flush()
}

// compareSections puts the objects of no component last.
func compareSections(a, b section) int {
	if (a.component == "") != (b.component == "") {
		return cmp.Compare(b.component, a.component)
	}
	return cmp.Or(cmp.Compare(a.component, b.component), cmp.Compare(a.policy, b.policy))
}
