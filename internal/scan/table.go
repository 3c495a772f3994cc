package scan

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/record"
)

// Table is the Output that gathers findings, to print them by manager and then by component.
type Table struct {
	Out      io.Writer
	sections map[section][]row
	managers map[string]*managerTotals
}

type section struct{ policy, component string }

type row struct{ object, manager, field, held, time string }

type managerTotals struct {
	objects, fields int
	latest          time.Time
}

// Add keeps what is worth showing of an object.
func (t *Table) Add(_ *Run, managed Managed) error {
	inventory := managed.Inventory
	if t.sections == nil {
		t.sections, t.managers = map[section][]row{}, map[string]*managerTotals{}
	}
	var rows []row
	object := record.ObjectName(inventory.Object.Kind, inventory.Object.Namespace, inventory.Object.Name)
	note := func(applies bool, manager, text string) {
		if applies {
			rows = append(rows, row{object, manager, text, "-", "-"})
		}
	}
	note(inventory.Paused, "-", "(paused)")
	note(inventory.Owner.Fails, "unknown", "(it has lost its last manifest, so the owner's next apply fails)")
	note(inventory.Owner.LastManifestLost && !inventory.Owner.Fails, "unknown", "(it has lost its last manifest, so the owner's next apply prunes no field)")
	note(inventory.Status == analysis.Untracked, "unknown", "(untracked: it has no managedFields)")
	note(inventory.Status == analysis.Unexpected && !inventory.Owner.Present, "-", "(no entry of the owner's was found)")
	for _, held := range byField(inventory) {
		rows = append(rows, row{object, strings.Join(held.managers, ", "), held.path, heldHow(held), timeText(held.latest)})
	}
	t.count(inventory)
	if len(rows) > 0 {
		// The inventory's own texts would keep all of the object's JSON in memory.
		at := section{inventory.Policy.Name, strings.Clone(inventory.Object.Component)}
		t.sections[at] = append(t.sections[at], rows...)
	}
	return nil
}

// heldField is a field with all its unexpected managers.
type heldField struct {
	*analysis.Field
	path     string
	managers []string
	latest   time.Time
}

func byField(inventory *analysis.Inventory) (fields []*heldField) {
	byPath := map[string]*heldField{}
	for _, entry := range inventory.Entries {
		for i := range entry.Fields {
			path := record.PathText(entry.Fields[i].Path)
			if byPath[path] == nil {
				byPath[path] = &heldField{Field: &entry.Fields[i], path: path}
				fields = append(fields, byPath[path])
			}
			held := byPath[path]
			if !slices.Contains(held.managers, entry.Manager) {
				held.managers = append(held.managers, strings.Clone(entry.Manager))
			}
			if entry.Time.After(held.latest) {
				held.latest = entry.Time
			}
		}
	}
	return fields
}

func (t *Table) count(inventory *analysis.Inventory) {
	for i, entry := range inventory.Entries {
		if t.managers[entry.Manager] == nil {
			t.managers[strings.Clone(entry.Manager)] = &managerTotals{}
		}
		totals := t.managers[entry.Manager]
		if totals.fields += len(entry.Fields); i == 0 || inventory.Entries[i-1].Manager != entry.Manager {
			totals.objects++
		}
		if entry.Time.After(totals.latest) {
			totals.latest = entry.Time
		}
	}
}

func timeText(at time.Time) string {
	if at.IsZero() {
		return "-"
	}
	return at.Format(time.RFC3339)
}

func (t *Table) printManagers(page *printable.Page) {
	if len(t.managers) == 0 {
		return
	}
	page.Row("MANAGER", "OBJECTS", "FIELDS", "LAST WRITE")
	mostFirst := func(a, b string) int { return cmp.Or(t.managers[b].objects-t.managers[a].objects, cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(t.managers), mostFirst) {
		totals := t.managers[name]
		page.Row(name, printable.Number(totals.objects), printable.Number(totals.fields), timeText(totals.latest))
	}
	page.Line("")
}

func heldHow(field *heldField) string {
	others := slices.DeleteFunc(slices.Clone(field.Holders), func(holder string) bool { return slices.Contains(field.managers, holder) })
	switch {
	case len(others) == 0 && len(field.managers) == 1:
		return "exclusive"
	case len(others) == 0:
		return "shared between them"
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
	t.printManagers(page)
	for _, at := range slices.SortedFunc(maps.Keys(t.sections), compareSections) {
		page.Line("%s (policy %s)", cmp.Or(at.component, "Objects of no component"), at.policy)
		page.Row("", "OBJECT", "MANAGER", "FIELD", "HELD", "ENTRY'S TIME")
		rows := t.sections[at]
		slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.object, b.object) })
		for _, r := range rows {
			page.Row("", r.object, r.manager, r.field, r.held, r.time)
		}
		page.Line("")
	}
	for _, gap := range run.Gaps() {
		page.Line("%s", gap)
	}
	run.remedyShown = len(run.forbidden) > 0 && !run.byAdmin
	page.Line("%s.", strings.Replace(run.Sentence(), "scanned", "Scanned", 1))
	for _, note := range run.Notes() {
		page.Line("%s", note)
	}
	return page.Flush()
}

// compareSections puts the objects of no component last.
func compareSections(a, b section) int {
	if (a.component == "") != (b.component == "") {
		return cmp.Compare(b.component, a.component)
	}
	return cmp.Or(cmp.Compare(a.component, b.component), cmp.Compare(a.policy, b.policy))
}
