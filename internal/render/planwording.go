package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/desired"
	"github.com/fieldwatch/fieldwatch/internal/plan"
	"github.com/fieldwatch/fieldwatch/internal/preview"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/policies"
)

var actionWords = map[plan.Action]string{
	plan.Leave:    "leaves it",
	plan.HandOver: "hands it over",
	plan.Remove:   "removes it",
	plan.Restore:  "restores it",
}

var fateWords = map[plan.Fate]string{
	plan.Conflicts:   "fails on a conflict",
	plan.Blocked:     "fails",
	plan.Reset:       "resets it",
	plan.Removed:     "removes it",
	plan.Restored:    "restores it",
	plan.Untouched:   "leaves it",
	plan.Unrehearsed: "unknown",
}

func fateWithoutPatch(f *plan.PlannedField) string {
	switch {
	case f.Path == "" && f.WithoutPatch == plan.Restored:
		return "creates it"
	case f.WithoutPatch == plan.Untouched && f.Drift == plan.Shared:
		return "keeps the value"
	case f.WithoutPatch == plan.Untouched && f.Drift == plan.Missing:
		return "leaves it out"
	default:
		return fateWords[f.WithoutPatch]
	}
}

func fateAfterPatch(f *plan.PlannedField) string {
	switch {
	case f.AfterPatch == plan.Unrehearsed && f.Drift == plan.Shared:
		return "keeps the value"
	case f.AfterPatch == plan.Unrehearsed && f.Action == plan.HandOver:
		return "resets or removes it"
	case f.AfterPatch == plan.Untouched && f.Action == plan.Remove:
		return "leaves it removed"
	case f.AfterPatch == plan.Untouched && f.Action != plan.Leave:
		return "keeps the value"
	default:
		return fateWithoutPatch(&plan.PlannedField{Path: f.Path, Drift: f.Drift, WithoutPatch: f.AfterPatch})
	}
}

func methodText(method policies.Method, source desired.Source, governor string) string {
	if method == "" {
		return ""
	}
	return fmt.Sprintf("(method %s, %s)", method, map[desired.Source]string{
		desired.FromFlag:     "from --method",
		desired.FromGovernor: "from " + cmp.Or(governor, "its sync options"),
		desired.FromRelease:  "from Helm's release",
		desired.FromPolicy:   "from the policy",
		desired.FromEntries:  "going by the owner's entries",
	}[source])
}

var verdictWords = map[preview.Verdict]string{
	preview.Fails:   "FAILS",
	preview.Undoes:  "works, and undoes changes without a warning",
	preview.Unknown: "cannot be told for sure",
	preview.Leaves:  "works, and leaves others' changes in place",
	preview.Updates: "works, and changes only what its new manifest changes",
	preview.Clean:   "works, and changes nothing",
}

func verdictLines(p *plan.Plan) []string {
	line := func(start, words, reason string) string {
		if reason != "" {
			reason = " " + reason
		}
		return start + words + "." + reason
	}
	without := verdictWords[p.WithoutPatch]
	after := verdictWords[p.AfterPatch]
	if p.Patch == nil || p.WithoutPatch == preview.Unknown && p.AfterPatchReason == p.WithoutPatchReason {
		return []string{line("The owner's next apply ", without, p.WithoutPatchReason)}
	}
	if p.AfterPatch == preview.Undoes {
		after = "works, and completes the revert"
	}
	return []string{
		line("Without the patch, the owner's next apply ", without, p.WithoutPatchReason),
		line("After the patch, it ", after, p.AfterPatchReason),
	}
}

// reasonsForLeaving gives a reason that many fields share once.
func reasonsForLeaving(rows []plan.PlannedField) (lines []string) {
	var reasons []string
	paths := map[string][]string{}
	for _, f := range rows {
		if f.Reason == "" || f.Reason == plan.NeedsNoPatch || f.Path == "" {
			continue
		}
		reason := f.Reason
		if f.Protected && f.Manager != "" {
			reason = "It is protected. " + reason + " --manager " + printable.Shell(f.Manager) + " reverts it all the same."
		}
		if paths[reason] == nil {
			reasons = append(reasons, reason)
		}
		paths[reason] = append(paths[reason], f.Path)
	}
	for _, reason := range reasons {
		lines = append(lines, "Left "+firstOf(paths[reason], 2)+": "+reason)
	}
	return lines
}

// staysLive reports whether the patch hands over a value that the owner has yet to change.
func staysLive(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Fields, func(f plan.PlannedField) bool {
		return f.Action == plan.HandOver && f.Drift != plan.Shared && f.AfterPatch != plan.Untouched
	})
}

func consequences(p *plan.Plan) (lines []string) {
	if staysLive(p) {
		lines = append(lines, "What is handed over stays live until the owner applies, though a scan no longer shows it.")
	}
	switch {
	case p.RestartsAtPatch && p.RestartsAtApply:
		lines = append(lines, "Pods restart at the patch, and again at the owner's next apply.")
	case p.RestartsAtPatch:
		lines = append(lines, "Pods restart at the patch.")
	case p.RestartsAtApply:
		lines = append(lines, "Pods restart at the owner's next apply, and not before.")
	}
	if p.MayWedge {
		lines = append(lines, "Have the owner apply before this Job is resumed. "+
			"Its template then turns immutable, and every apply would fail on what was handed over.")
	}
	return append(lines, termsLines(p.Paused, p.AssumesDefaults)...)
}

// termsLines say what qualifies each statement about the owner's next apply.
func termsLines(isPaused, assumesDefaults bool) (lines []string) {
	if isPaused {
		lines = append(lines, "The owner is paused for this object, and will not apply by itself until it is resumed.")
	}
	if assumesDefaults {
		lines = append(lines, "This assumes the owner's defaults, because the resource that governs the object could not be read.")
	}
	return lines
}

// atOnce says what running the script changes, before any apply by the owner.
func atOnce(plans *plan.Plans) []string {
	var lines []string
	hasPatch := false
	for i := range plans.Plans {
		p := &plans.Plans[i]
		hasPatch = hasPatch || p.Patch != nil
		var paths []string
		for _, f := range joinWholeMaps(p.Fields) {
			if f.Action.ChangesValue() {
				paths = append(paths, f.Path)
			}
		}
		switch {
		case len(paths) > 0 && p.RestartsAtPatch:
			lines = append(lines, "  "+p.ObjectName()+", whose pods restart: "+firstOf(paths, 2))
		case len(paths) > 0:
			lines = append(lines, "  "+p.ObjectName()+": "+firstOf(paths, 2))
		}
	}
	switch {
	case len(lines) > 0:
		return append([]string{"The script changes these values at once:"}, lines...)
	case hasPatch:
		return []string{"The script changes no value, and restarts no pod. It only hands fields over to their owner."}
	default:
		return nil
	}
}

func planTotals(plans *plan.Plans) (lines []string) {
	patches := 0
	failures := 0
	stillFailing := 0
	for i := range plans.Plans {
		p := &plans.Plans[i]
		if p.Patch != nil {
			patches++
		}
		if p.Error != "" {
			failures++
		} else if p.AfterPatch == preview.Fails {
			stillFailing++
		}
	}
	examined := printable.Count(plans.Examined, "managed object")
	switch {
	case patches > 0:
		lines = append(lines, fmt.Sprintf("There is a patch for %d of %s. ", patches, examined)+
			"Each has passed a dry run, and nothing was changed. -o script prints the commands.")
	case plans.Examined == 0:
		lines = append(lines, "No managed object was found, so there is no patch.")
	default:
		lines = append(lines, "There is no patch for the "+examined+".")
	}
	if stillFailing > 0 {
		lines = append(lines, stillFails(stillFailing))
	}
	if failures > 0 {
		lines = append(lines, printable.Count(failures, "object")+" could not be planned for.")
	}
	return lines
}

func stillFails(objects int) string {
	return "The owner's next apply fails for " + printable.Count(objects, "object") + " all the same."
}
