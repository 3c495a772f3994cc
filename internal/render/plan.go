package render

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

// PlanText ends with what the revert changes, so that this stands right above a revert's question.
// A table of fields that is wider than tableWidth becomes a list.
func PlanText(out io.Writer, plans *plan.Plans, tableWidth int) error {
	page := printable.NewPage(out)
	for i := range plans.Plans {
		if p := &plans.Plans[i]; !hasOnlyLeftAdditions(p) {
			writePlan(sheet{page: page, width: tableWidth}, p)
			page.Text()
		}
	}
	writeOverview(page, plans)
	for _, line := range slices.Concat(plans.Gaps, planTotals(plans), plans.Notes, planChanges(plans)) {
		page.Text(line)
	}
	return page.Flush()
}

func isLeftAddition(field plan.PlannedField) bool {
	return field.LeftAsAddition
}

func hasOnlyLeftAdditions(p *plan.Plan) bool {
	isOther := func(field plan.PlannedField) bool { return !isLeftAddition(field) }
	return len(p.Fields) > 0 && p.AfterPatch != preview.Fails && !slices.ContainsFunc(p.Fields, isOther)
}

// PlanJSON puts each reason and each field's next apply into words.
func PlanJSON(out io.Writer, plans *plan.Plans) error {
	for i := range plans.Plans {
		p := &plans.Plans[i]
		p.WithoutPatchReason, p.AfterPatchReason, p.Error = Sentence(p.WithoutPatchWhy), Sentence(p.AfterPatchWhy), Sentence(p.Fault)
		p.Losses = Sentences(p.LossesWhy)
		for j := range p.Fields {
			field := &p.Fields[j]
			field.Reason, field.NextApply = Sentence(field.Why), effectAfterPatch(field)
		}
	}
	return JSON(out, plans)
}

// PlanFaults says what could not be read or planned for.
func PlanFaults(plans *plan.Plans) []string {
	faults := slices.Clone(plans.Gaps)
	for i := range plans.Plans {
		if p := &plans.Plans[i]; !p.Fault.IsZero() {
			faults = append(faults, "No plan for "+p.Key().String()+": "+faultText(p))
		}
	}
	return faults
}

func faultText(p *plan.Plan) string {
	return strings.Join(Sentences(append([]reason.Reason{p.Fault}, p.LossesWhy...)), " ")
}

// writeOverview lets a bot's fields stand out.
func writeOverview(page *printable.Page, plans *plan.Plans) {
	type totals struct {
		objects map[*plan.Plan]bool
		actions map[plan.Action]int
		fields  int
	}
	byManager := map[string]*totals{}
	for i := range plans.Plans {
		for _, field := range plans.Plans[i].Fields {
			manager := cmp.Or(field.Manager, "(nobody)")
			if byManager[manager] == nil {
				byManager[manager] = &totals{objects: map[*plan.Plan]bool{}, actions: map[plan.Action]int{}}
			}
			byManager[manager].objects[&plans.Plans[i]] = true
			byManager[manager].actions[field.Action]++
			byManager[manager].fields++
		}
	}
	if len(byManager) == 0 {
		return
	}
	page.Row("MANAGER", "OBJECTS", "FIELDS", "HANDED OVER", "REMOVED", "RESTORED", "LEFT")
	mostFirst := func(a, b string) int { return cmp.Or(byManager[b].fields-byManager[a].fields, cmp.Compare(a, b)) }
	for _, manager := range slices.SortedFunc(maps.Keys(byManager), mostFirst) {
		t := byManager[manager]
		row := []string{manager, printable.Number(len(t.objects)), printable.Number(t.fields)}
		for _, action := range []plan.Action{plan.HandOver, plan.Remove, plan.Restore, plan.Leave} {
			row = append(row, printable.Number(t.actions[action]))
		}
		page.Row(row...)
	}
	page.Text()
}

func writePlan(s sheet, p *plan.Plan) {
	page := s.page
	page.Text(strings.TrimSpace(p.Key().String() + "  " + methodText(p.Evidence)))
	if !p.Fault.IsZero() {
		writeIndented(page, "No plan: "+faultText(p))
		return
	}
	writeIndented(page, verdictLines(p)...)
	rows := joinWholeMaps(slices.DeleteFunc(slices.Clone(p.Fields), isLeftAddition))
	writeFields(s, p, rows)
	writeIndented(page, slices.Concat(reasonsForLeaving(rows), consequences(p))...)
}

func writeIndented(page *printable.Page, texts ...string) {
	for _, text := range texts {
		for _, line := range indented(text) {
			page.Text(line)
		}
	}
}

func writeFields(s sheet, p *plan.Plan, rows []plan.PlannedField) {
	if len(rows) == 0 {
		return
	}
	// The last column would only repeat the one before it.
	showsBoth := p.Patch != nil && slices.ContainsFunc(rows, func(f plan.PlannedField) bool { return f.WithoutPatch != preview.UnknownEffect })
	headings := []string{"FIELD", "MANAGER", "DRIFT", "THE PATCH", "THE OWNER'S NEXT APPLY"}
	if showsBoth {
		headings = append(headings, "WITHOUT THE PATCH")
	}
	var cells [][]string
	for i := range rows {
		f := &rows[i]
		row := []string{
			cmp.Or(f.Path, "(the object)"),
			cmp.Or(f.Manager, "-"),
			string(f.Drift),
			actionWords[f.Action],
			effectAfterPatch(f),
		}
		if showsBoth {
			row = append(row, effectWithoutPatch(f))
		}
		cells = append(cells, row)
	}
	s.table(headings, cells)
}

// joinWholeMaps makes one row of a map, such as a probe, whose fields all fare alike.
func joinWholeMaps(fields []plan.PlannedField) (rows []plan.PlannedField) {
	for len(fields) > 0 {
		row, count := fields[0], 1
		for row.Whole != "" && count < len(fields) && fields[count].Whole == row.Whole {
			count++
		}
		differs := func(f plan.PlannedField) bool {
			isPlannedAlike := f.Manager == row.Manager && f.Drift == row.Drift && f.Action == row.Action && f.Why == row.Why
			return !isPlannedAlike || f.WithoutPatch != row.WithoutPatch || f.AfterPatch != row.AfterPatch
		}
		if count > 1 && !slices.ContainsFunc(fields[:count], differs) {
			row.Path = row.Whole + " (" + printable.Count(count, "field") + ")"
			rows = append(rows, row)
		} else {
			rows = append(rows, fields[:count]...)
		}
		fields = fields[count:]
	}
	return rows
}
