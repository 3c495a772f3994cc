package scan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// Notes keeps a scan that looked at the wrong things from reading as "all is well".
func (r *Run) Notes() (notes []string) {
	if r.Ownerless > 0 {
		notes = append(notes, fmt.Sprintf("No entry of the owner's was found in %s, so the owner itself may be among their managers. If so, add its name to owner.managers.", printable.Count(r.Ownerless, "object")))
	}
	var others []string
	for _, preset := range slices.Sorted(maps.Keys(r.PassedOver)) {
		others = append(others, fmt.Sprintf("%s of %s (--policy %[2]s)", printable.Count(r.PassedOver[preset], "object"), preset))
	}
	if len(others) > 0 {
		notes = append(notes, "Passed over "+strings.Join(others, ", ")+". --policy auto judges them all.")
	}
	if r.BoundElsewhere > 0 {
		notes = append(notes, fmt.Sprintf("Passed over %s that --policy manages, because bindings put other policies in its place. Narrow the bindings, or give --ignore-bindings.", printable.Count(r.BoundElsewhere, "object")))
	}
	switch {
	case r.Objects == 0 && len(r.Unreadable) == 0:
		notes = append(notes, "No object matched, so nothing was judged. Check the kinds, -n, -l and --opted-in.")
	case r.Managed == 0 && r.Objects > 0 && len(others) == 0 && r.BoundElsewhere == 0:
		notes = append(notes, "No object is managed under any preset or --policy, so nothing was judged. For another owner, give --policy a file of your own.")
	case r.Managed == 0 && r.Objects > 0:
		notes = append(notes, "No object is managed under the policies in force, so nothing was judged.")
	}
	return notes
}

// Gaps says what could not be read. All the kinds that the user may not list are one gap.
func (r *Run) Gaps() (gaps []string) {
	for _, source := range r.Unreadable {
		if !slices.Contains(r.forbidden, source.Resource) {
			gaps = append(gaps, fmt.Sprintf("Could not read %s: %s", source.Resource, source.Error))
		}
	}
	if count := len(r.forbidden); count > 0 {
		names := strings.Join(r.forbidden[:min(count, 4)], ", ")
		if count > 4 {
			names += fmt.Sprintf(" and %d more", count-4)
		}
		gaps = append(gaps, "Could not read "+names+": you are forbidden to list them. Ask for a role that may list them, or name the kinds that you may, as in: scan deploy,svc,cm -n NAMESPACE")
	}
	return gaps
}

// Incomplete returns an error if anything could not be read.
func (r *Run) Incomplete() error {
	gaps := r.Gaps()
	switch {
	case len(gaps) == 0:
		return nil
	case r.remedyShown && len(gaps) == 1:
		return errors.New("the scan is incomplete")
	case len(gaps) > 3:
		gaps = append(gaps[:3], fmt.Sprintf("and %d more", len(gaps)-3))
	}
	return errors.New("the scan is incomplete. " + printable.Text(strings.Join(gaps, "; ")))
}
