package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/reason"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/owner"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/plan"
	"github.com/fieldwatch/fieldwatch/internal/rehearsal/preview"
)

var actionWords = map[plan.Action]string{
	plan.Leave:    "leaves it",
	plan.HandOver: "hands it over",
	plan.Remove:   "removes it",
	plan.Restore:  "restores it",
}

var effectWords = map[preview.Effect]string{
	preview.Conflicts:     "fails on a conflict",
	preview.Blocked:       "fails as a whole",
	preview.Resets:        "resets it",
	preview.Removes:       "removes it",
	preview.Restores:      "restores it",
	preview.LeavesField:   "leaves it",
	preview.UnknownEffect: "unknown",
}

func effectWithoutPatch(f *plan.PlannedField) string {
	switch {
	case f.Path == "" && f.WithoutPatch == preview.Restores:
		return "creates it"
	case f.WithoutPatch == preview.LeavesField && f.Drift == plan.Shared:
		return "keeps the value"
	case f.WithoutPatch == preview.LeavesField && f.Drift == plan.Missing:
		return "leaves it out"
	default:
		return effectWords[f.WithoutPatch]
	}
}

func effectAfterPatch(f *plan.PlannedField) string {
	switch {
	case f.AfterPatch == preview.UnknownEffect && f.Drift == plan.Shared:
		return "keeps the value"
	case f.AfterPatch == preview.UnknownEffect && f.Action == plan.HandOver:
		return "resets or removes it"
	case f.AfterPatch == preview.LeavesField && f.Action == plan.Remove:
		return "leaves it removed"
	case f.AfterPatch == preview.LeavesField && f.Action != plan.Leave:
		return "keeps the value"
	default:
		return effectWithoutPatch(&plan.PlannedField{Path: f.Path, Drift: f.Drift, WithoutPatch: f.AfterPatch})
	}
}

func methodText(evidence preview.Evidence) string {
	if evidence.Method == "" {
		return ""
	}
	return fmt.Sprintf("(method %s, %s)", evidence.Method, map[owner.Source]string{
		owner.FromFlag:     "from --method",
		owner.FromCommand:  "from Helm's dry run",
		owner.FromGovernor: "from " + cmp.Or(evidence.Governor, "its sync options"),
		owner.FromRelease:  "from Helm's release",
		owner.FromPolicy:   "from the policy",
		owner.FromEntries:  "going by the owner's entries",
	}[evidence.MethodFrom])
}

var verdictWords = map[preview.Verdict]string{
	preview.Fails:    "FAILS",
	preview.Destroys: "works, and DESTROYS data",
	preview.Undoes:   "works, and undoes changes without a warning",
	preview.Unknown:  "cannot be told for sure",
	preview.Leaves:   "works, and leaves others' changes in place",
	preview.Updates:  "works, and changes only what its new manifest changes",
	preview.Clean:    "works, and changes nothing",
}

func verdictLines(p *plan.Plan) []string {
	line := func(start, words string, why reason.Reason) string {
		return strings.TrimSpace(start + words + ". " + Sentence(why))
	}
	without := verdictWords[p.WithoutPatch]
	after := verdictWords[p.AfterPatch]
	staysUnknown := p.WithoutPatch == preview.Unknown && p.AfterPatchWhy == p.WithoutPatchWhy
	if p.Patch == nil || staysUnknown {
		return []string{line("The owner's next apply ", without, p.WithoutPatchWhy)}
	}
	if p.AfterPatch == preview.Undoes {
		after = "works, and changes the fields as the table says"
	}
	return []string{
		line("Without the patch, the owner's next apply ", without, p.WithoutPatchWhy),
		line("After the patch, it ", after, p.AfterPatchWhy),
	}
}

// reasonsForLeaving gives a reason that many fields share once.
func reasonsForLeaving(rows []plan.PlannedField) (lines []string) {
	var reasons []string
	paths := map[string][]string{}
	for _, f := range rows {
		// A saved plan has only the words.
		text := Sentence(f.Why)
		if text == "" || text == Sentence(reason.Reason{Code: reason.NeedsNoPatch}) || f.Path == "" {
			continue
		}
		if f.Protected && f.Manager != "" {
			text = "It is protected. " + text + " --manager " + printable.Shell(f.Manager) + " reverts it all the same."
		}
		if paths[text] == nil {
			reasons = append(reasons, text)
		}
		paths[text] = append(paths[text], f.Path)
	}
	for _, text := range reasons {
		lines = append(lines, "Left "+printable.FirstOf(paths[text], 2)+": "+text)
	}
	return lines
}

// staysLive reports whether the patch hands over a value that the owner has yet to change.
func staysLive(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Fields, func(f plan.PlannedField) bool {
		return f.Action == plan.HandOver && f.Drift != plan.Shared && f.AfterPatch != preview.LeavesField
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
	return append(lines, caveats(p.Evidence)...)
}

// caveats say what qualifies each statement about the owner's next apply.
func caveats(evidence preview.Evidence) (lines []string) {
	if evidence.StartedBy != "" {
		lines = append(lines, "This is about "+evidence.Run+". To start one: "+evidence.StartedBy)
	}
	if evidence.Paused {
		lines = append(lines, "The owner is paused for this object, and will not apply by itself until it is resumed.")
	}
	if evidence.AssumesDefaults {
		lines = append(lines, "This assumes the owner's defaults, because the resource that governs the object could not be read.")
	}
	return lines
}

func planTotals(plans *plan.Plans) (lines []string) {
	patches := 0
	failures := 0
	stillFailing := 0
	additions := 0
	for i := range plans.Plans {
		p := &plans.Plans[i]
		additions += len(p.Fields) - len(slices.DeleteFunc(slices.Clone(p.Fields), isLeftAddition))
		if p.Patch != nil {
			patches++
		}
		if !p.Fault.IsZero() {
			failures++
		} else if p.AfterPatch == preview.Fails {
			stillFailing++
		}
	}
	examined := printable.Count(plans.Examined, "managed object")
	switch {
	case patches > 0:
		lines = append(lines, fmt.Sprintf("There is a patch for %d of %s. ", patches, examined)+
			"Each has passed a dry run.")
	case plans.Examined == 0:
		lines = append(lines, "No managed object was found, so there is no patch.")
	default:
		lines = append(lines, "There is no patch for the "+examined+".")
	}
	if additions > 0 {
		lines = append(lines, "The column LEFT includes "+printable.Count(additions, "field")+
			" that others have added, or that the owner is not known to send. Give --additions to list those, and to revert them too.")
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
