package scan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
	"github.com/fieldwatch/fieldwatch/internal/record"
)

// Notes keeps a scan that looked at the wrong things from reading as "all is well".
func (r *Run) Notes() (notes []string) {
	if r.Ownerless > 0 {
		notes = append(notes, "No entry of the owner's was found in "+printable.Count(r.Ownerless, "object")+
			", so the owner itself may be among their managers. If so, add its name to owner.managers.")
	}
	for _, key := range r.failsFor {
		notes = append(notes, "The owner cannot update an object that has lost "+key+". "+record.Recovery(key))
	}
	var others []string
	for _, preset := range slices.Sorted(maps.Keys(r.PassedOver)) {
		others = append(others, fmt.Sprintf("%s of %s (--policy %[2]s)", printable.Count(r.PassedOver[preset], "object"), preset))
	}
	if len(others) > 0 {
		notes = append(notes, "Passed over "+strings.Join(others, ", ")+". --policy auto judges them all.")
	}
	if r.BoundElsewhere > 0 {
		notes = append(notes, "Passed over "+printable.Count(r.BoundElsewhere, "object")+" that --policy manages, "+
			"because bindings put other policies in its place. Narrow the bindings, or give --ignore-bindings.")
	}
	if r.byAdmin && len(r.forbidden) > 0 {
		notes = append(notes, "Passed over "+r.forbiddenNames()+", which you may not list in this namespace.")
	}
	notes = append(notes, r.NotesOnAccess()...)
	switch {
	case r.Managed == 0 && r.OtherComponents > 0:
		notes = append(notes, "No managed object is of that --component, so nothing was judged. "+
			"Without the flag, the output shows the components' names.")
	case r.Objects == 0 && len(r.Unreadable) == 0:
		notes = append(notes, "No object matched, so nothing was judged. Check the kinds, -n, -l and --opted-in.")
	case r.Managed == 0 && r.Objects > 0 && len(others) == 0 && r.BoundElsewhere == 0:
		notes = append(notes, "No object is managed under any preset or --policy, so nothing was judged. "+
			"For another owner, give --policy a file of your own.")
	case r.Managed == 0 && r.Objects > 0:
		notes = append(notes, "No object is managed under the policies in force, so nothing was judged.")
	}
	return append(notes, r.CallersNotes...)
}

// NotesOnAccess are those of the Notes that matter whichever objects were asked for.
func (r *Run) NotesOnAccess() []string {
	if !r.bindingsHidden {
		return nil
	}
	return []string{"You may not read the cluster's FieldPolicies, so any that are bound to this namespace were not used."}
}

// Gaps says what could not be read. All the kinds that the user may not list are one gap, or none for a namespace's admin.
func (r *Run) Gaps() []string {
	gaps := r.Failures()
	if len(r.forbidden) > 0 && !r.byAdmin {
		gaps = append(gaps, "Could not read "+r.forbiddenNames()+": you are forbidden to list them. "+
			"Ask for a role that may list them, or name the kinds that you may, as in: scan deploy,svc,cm -n NAMESPACE")
	}
	return gaps
}

// Failures is Gaps without the kinds that the user may not list.
func (r *Run) Failures() (failures []string) {
	for _, source := range r.Unreadable {
		if !slices.Contains(r.forbidden, source.Resource) {
			failures = append(failures, fmt.Sprintf("Could not read %s: %s", source.Resource, source.Error))
		}
	}
	return failures
}

func (r *Run) forbiddenNames() string {
	const shown = 4
	if len(r.forbidden) <= shown {
		return strings.Join(r.forbidden, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(r.forbidden[:shown], ", "), len(r.forbidden)-shown)
}

// Incomplete returns an error if anything could not be read. areShown is true if the user has seen the Gaps.
func (r *Run) Incomplete(areShown bool) error {
	gaps := r.Gaps()
	switch {
	case len(gaps) == 0:
		return nil
	case areShown && len(r.Failures()) == 0:
		return errors.New("the scan is incomplete")
	case len(gaps) > 3:
		gaps = append(gaps[:3], fmt.Sprintf("and %d more", len(gaps)-3))
	}
	return errors.New("the scan is incomplete. " + printable.Text(strings.Join(gaps, "; ")))
}
