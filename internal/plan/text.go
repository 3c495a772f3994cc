package plan

import (
	"cmp"
	"io"
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// Text shows no value, so none of a Secret's.
func Text(out io.Writer, plans *Plans) error {
	page := printable.NewPage(out)
	patches, failures := 0, 0
	for i := range plans.Plans {
		plan := &plans.Plans[i]
		writePlan(page, plan)
		if plan.Patch != nil {
			patches++
		} else if plan.Error != "" {
			failures++
		}
	}
	for _, gap := range plans.Gaps {
		page.Line("%s", gap)
	}
	examined := printable.Count(plans.Examined, "managed object")
	switch {
	case patches > 0:
		page.Line("There is a patch for %d of %s. Each has passed a dry run, and nothing was changed. -o script prints the commands.", patches, examined)
	case plans.Examined == 0:
		page.Line("No managed object was found, so there is no patch.")
	default:
		page.Line("There is no patch for the %s.", examined)
	}
	if failures > 0 {
		page.Line("%s could not be planned for.", printable.Count(failures, "object"))
	}
	for _, note := range plans.Notes {
		page.Line("%s", note)
	}
	return page.Flush()
}

func writePlan(page *printable.Page, plan *Plan) {
	defer page.Line("")
	if page.Line("%s", plan.objectName()); plan.Error != "" {
		page.Line("  No plan: %s", plan.Error)
		return
	}
	page.Row("", "FIELD", "MANAGER", "DRIFT", "THE PATCH", "THE OWNER'S NEXT APPLY")
	now := map[Action]string{HandOver: "hands it over", Remove: "removes it", Leave: "leaves it"}
	removes, rows := false, joinWholeMaps(plan.Fields)
	for _, f := range rows {
		page.Row("", cmp.Or(f.Path, "(the object)"), cmp.Or(f.Manager, "-"), string(f.Drift), now[f.Action], f.NextApply)
		removes = removes || f.Action == Remove
	}
	for _, f := range rows {
		if f.Reason != "" && f.Drift != Missing {
			page.Line("  Left %s: %s", f.Path, f.Reason)
		}
	}
	switch {
	case plan.RestartsPods && removes:
		page.Line("  Pods restart: at the patch if it removes from the pod template, and at the owner's next apply if that changes it.")
	case plan.RestartsPods:
		page.Line("  Pods restart at the owner's next apply, and not before.")
	}
	if plan.Paused {
		page.Line("  The owner is paused for this object, and will not apply until it is resumed.")
	}
}

// joinWholeMaps makes one row of a map, such as a probe, whose fields all fare alike.
func joinWholeMaps(fields []Field) (rows []Field) {
	for len(fields) > 0 {
		row, count := fields[0], 1
		for row.whole != "" && count < len(fields) && fields[count].whole == row.whole {
			count++
		}
		differs := func(f Field) bool { f.Path = row.Path; return f != row }
		if count > 1 && !slices.ContainsFunc(fields[:count], differs) {
			row.Path = row.whole + " (" + printable.Count(count, "field") + ")"
			rows = append(rows, row)
		} else {
			rows = append(rows, fields[:count]...)
		}
		fields = fields[count:]
	}
	return rows
}
