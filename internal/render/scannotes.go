package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/cluster/scan"
	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
)

// ScanNotes keeps a scan that looked at the wrong things from reading as "all is well".
func ScanNotes(result *scan.Result) (notes []string) {
	if result.Ownerless > 0 {
		notes = append(notes, "No entry of the owner's was found in "+printable.Count(result.Ownerless, "object")+
			", so the owner itself may be among their managers. If so, add its name to owner.managers.")
	}
	for _, key := range result.FailsFor {
		notes = append(notes, "The owner cannot update an object that has lost "+key+". "+record.Recovery(key))
	}
	var others []string
	for _, preset := range slices.Sorted(maps.Keys(result.PassedOver)) {
		others = append(others, fmt.Sprintf("%s of %s (--policy %[2]s)", printable.Count(result.PassedOver[preset], "object"), preset))
	}
	if len(others) > 0 {
		notes = append(notes, "Passed over "+strings.Join(others, ", ")+". --policy auto judges them all.")
	}
	if result.BoundElsewhere > 0 {
		notes = append(notes, "Passed over "+printable.Count(result.BoundElsewhere, "object")+" that --policy manages, "+
			"because bindings put other policies in its place. Narrow the bindings, or give --ignore-bindings.")
	}
	if result.ByAdmin && result.ForbiddenNames() != "" {
		notes = append(notes, "Passed over "+result.ForbiddenNames()+", which you may not list in this namespace.")
	}
	notes = append(notes, notesOnAccess(result)...)
	switch {
	case result.Managed == 0 && result.OtherComponents > 0:
		notes = append(notes, "No managed object is of that --component, so nothing was judged. "+
			"Without the flag, the output shows the components' names.")
	case result.Objects == 0 && len(result.Unreadable) == 0:
		notes = append(notes, "No object matched, so nothing was judged. Check the kinds, -n, -l and --opted-in.")
	case result.Managed == 0 && result.Objects > 0 && len(others) == 0 && result.BoundElsewhere == 0:
		notes = append(notes, "No object is managed under any preset or --policy, so nothing was judged. "+
			"For another owner, give --policy a file of your own.")
	case result.Managed == 0 && result.Objects > 0:
		notes = append(notes, "No object is managed under the policies in force, so nothing was judged.")
	}
	return append(notes, result.CallersNotes...)
}

// SurveyNotes are the notes on the scan behind a preview or a plan.
// With manifests, their objects are asked for by name, so what the scan passed over does not matter.
func SurveyNotes(result *scan.Result, hasManifests bool) []string {
	if hasManifests {
		return notesOnAccess(result)
	}
	return ScanNotes(result)
}

func notesOnAccess(result *scan.Result) []string {
	if !result.BindingsHidden {
		return nil
	}
	return []string{"You may not read the cluster's FieldPolicies, so any that are bound to this namespace were not used."}
}
