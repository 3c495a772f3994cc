package render

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/cluster/scan"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/history"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// ScanTable is the scan's Output that gathers findings, to print them by manager and then by component.
// It clones the texts that it keeps, because they would keep all of an object's JSON in memory.
type ScanTable struct {
	Out io.Writer
	// WithUsers adds the column that an audit log fills.
	WithUsers bool

	sections map[scanSection][]scanRow
	managers map[string]*managerTotals
}

type scanSection struct{ policy, component string }

type scanRow struct{ object, manager, users, field, held, time string }

type managerTotals struct {
	objects, fields int
	latest          time.Time
	users           map[string]bool
}

// Add keeps what is worth showing of an object.
func (t *ScanTable) Add(_ *scan.Result, managed scan.Managed) error {
	if t.sections == nil {
		t.sections = map[scanSection][]scanRow{}
		t.managers = map[string]*managerTotals{}
	}
	t.count(managed)
	object := record.ObjectName(managed.Object.Kind, managed.Object.Namespace, managed.Object.Name)
	rows := remarksOn(managed.Inventory, object)
	for _, held := range heldFields(managed) {
		rows = append(rows, scanRow{
			object:  object,
			manager: strings.Join(held.managers, ", "),
			users:   strings.Join(held.users, "; "),
			field:   held.path,
			held:    heldHow(held),
			time:    cellTime(held.latest),
		})
	}
	if len(rows) > 0 {
		section := scanSection{policy: managed.Policy.Name, component: strings.Clone(managed.Object.Component)}
		t.sections[section] = append(t.sections[section], rows...)
	}
	return nil
}

// remarksOn returns the rows that are about the object as a whole.
func remarksOn(inventory *analysis.Inventory, object string) (rows []scanRow) {
	add := func(manager, text string) {
		rows = append(rows, scanRow{object: object, manager: manager, users: "-", field: text, held: "-", time: "-"})
	}
	if inventory.Paused {
		add("-", "(paused)")
	}
	if inventory.Owner.Fails {
		add("unknown", "(it has lost its last manifest, so the owner's next apply fails)")
	} else if inventory.Owner.LastManifestLost {
		add("unknown", "(it has lost its last manifest, so the owner's next apply prunes no field)")
	}
	if inventory.Status == analysis.Untracked {
		add("unknown", "(untracked: it has no managedFields)")
	}
	if inventory.Status == analysis.Unexpected && !inventory.Owner.Present {
		add("-", "(no entry of the owner's was found)")
	}
	return rows
}

// heldField is a field with all its unexpected managers, and the users of each entry.
type heldField struct {
	*analysis.Field
	path            string
	managers, users []string
	latest          time.Time
}

func heldFields(managed scan.Managed) (fields []*heldField) {
	byPath := map[string]*heldField{}
	for n, entry := range managed.Entries {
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
			held.latest = history.Later(held.latest, entry.Time)
			if managed.Attributions != nil {
				held.users = append(held.users, usersText(managed.Attributions[n], entry.Time.IsZero()))
			}
		}
	}
	return fields
}

func (t *ScanTable) count(managed scan.Managed) {
	for i, entry := range managed.Entries {
		if t.managers[entry.Manager] == nil {
			t.managers[strings.Clone(entry.Manager)] = &managerTotals{users: map[string]bool{}}
		}
		totals := t.managers[entry.Manager]
		totals.fields += len(entry.Fields)
		totals.latest = history.Later(totals.latest, entry.Time)
		if i == 0 || managed.Entries[i-1].Manager != entry.Manager {
			totals.objects++
		}
		if managed.Attributions != nil {
			for _, writer := range managed.Attributions[i].Writers {
				totals.users[writer.String()] = true
			}
		}
	}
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
func (t *ScanTable) Finish(result *scan.Result) error {
	page := printable.NewPage(t.Out)
	t.printManagers(page)
	for _, section := range slices.SortedFunc(maps.Keys(t.sections), compareSections) {
		t.printSection(page, section)
	}
	totals := strings.Replace(result.Sentence(), "scanned", "Scanned", 1) + "."
	for _, line := range slices.Concat(result.Gaps(), []string{totals}, ScanNotes(result)) {
		page.Text(line)
	}
	return page.Flush()
}

// row leaves out the cell at usersAt unless there are users.
func (t *ScanTable) row(page *printable.Page, usersAt int, cells ...string) {
	if !t.WithUsers {
		cells = slices.Delete(cells, usersAt, usersAt+1)
	}
	page.Row(cells...)
}

func (t *ScanTable) printManagers(page *printable.Page) {
	if len(t.managers) == 0 {
		return
	}
	const usersAt = 4
	t.row(page, usersAt, "MANAGER", "OBJECTS", "FIELDS", "LAST WRITE", "USERS SEEN")
	mostFirst := func(a, b string) int { return cmp.Or(t.managers[b].objects-t.managers[a].objects, cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(t.managers), mostFirst) {
		totals := t.managers[name]
		users := printable.FirstOf(slices.Sorted(maps.Keys(totals.users)), 3)
		t.row(page, usersAt, name, printable.Number(totals.objects), printable.Number(totals.fields), cellTime(totals.latest), users)
	}
	page.Text()
}

func (t *ScanTable) printSection(page *printable.Page, section scanSection) {
	const usersAt = 3
	page.Line("%s (policy %s)", cmp.Or(section.component, "Objects of no component"), section.policy)
	t.row(page, usersAt, "", "OBJECT", "MANAGER", "ITS USERS", "FIELD", "HELD", "ENTRY'S TIME")
	rows := t.sections[section]
	slices.SortStableFunc(rows, func(a, b scanRow) int { return cmp.Compare(a.object, b.object) })
	for _, r := range rows {
		t.row(page, usersAt, "", r.object, r.manager, r.users, r.field, r.held, r.time)
	}
	page.Text()
}

// compareSections puts the objects of no component last.
func compareSections(a, b scanSection) int {
	if (a.component == "") != (b.component == "") {
		return cmp.Compare(b.component, a.component)
	}
	return cmp.Or(cmp.Compare(a.component, b.component), cmp.Compare(a.policy, b.policy))
}
