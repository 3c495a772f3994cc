package scan

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/record"
)

// Table is the Output that gathers findings, to print them by component.
type Table struct {
	Out      io.Writer
	sections map[section][]row
}

type section struct{ policy, component string }

type row struct{ object, manager, field, held string }

// Add keeps what is worth showing of an object.
func (t *Table) Add(_ *Run, inventory *analysis.Inventory) error {
	if t.sections == nil {
		t.sections = map[section][]row{}
	}
	// The inventory's own texts would keep all of the object's JSON in memory.
	at := section{inventory.Policy.Name, strings.Clone(inventory.Object.Component)}
	object := record.ObjectName(inventory.Object.Kind, inventory.Object.Namespace, inventory.Object.Name)
	add := func(manager, field, held string) {
		t.sections[at] = append(t.sections[at], row{object, strings.Clone(manager), field, held})
	}
	if inventory.Paused {
		add("-", "(paused: the owner does not reconcile it)", "-")
	}
	if inventory.Status == analysis.Untracked {
		add("unknown", "(untracked: it has no managedFields)", "-")
	}
	for _, entry := range inventory.Entries {
		for i := range entry.Fields {
			add(entry.Manager, record.PathText(entry.Fields[i].Path), heldHow(&entry.Fields[i], entry.Manager))
		}
	}
	return nil
}

func heldHow(field *analysis.Field, manager string) string {
	switch others := record.Others(field, manager); {
	case len(others) == 0:
		return "exclusive"
	case field.Overlap == analysis.Shared:
		return "shared with the owner"
	case field.Overlap == analysis.UnknownOverlap:
		return "also sent by the owner; whose value it has is unknown"
	default:
		return "shared with " + strings.Join(others, ", ")
	}
}

// Finish prints the findings, and ends with the counts.
func (t *Table) Finish(run *Run) error {
	page := printable.NewPage(t.Out)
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
	for _, source := range run.Unreadable {
		page.Line("Could not read %s: %s", source.Resource, source.Error)
	}
	page.Line("%s.", strings.Replace(run.Sentence(), "scanned", "Scanned", 1))
	return page.Flush()
}

// compareSections puts the objects of no component last.
func compareSections(a, b section) int {
	if (a.component == "") != (b.component == "") {
		return cmp.Compare(b.component, a.component)
	}
	return cmp.Or(cmp.Compare(a.component, b.component), cmp.Compare(a.policy, b.policy))
}
