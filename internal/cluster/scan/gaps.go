package scan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldwatch/fieldwatch/internal/printable"
)

// Gaps says what could not be read. All the kinds that the user may not list are one gap, or none for a namespace's admin.
func (r *Result) Gaps() []string {
	gaps := r.Failures()
	if len(r.forbidden) > 0 && !r.ByAdmin {
		gaps = append(gaps, "Could not read "+r.ForbiddenNames()+": you are forbidden to list them. "+
			"Ask for a role that may list them, or add the kinds that you may list to the command, as in: deploy,svc,cm -n NAMESPACE")
	}
	return gaps
}

// Failures is Gaps without the kinds that the user may not list.
func (r *Result) Failures() (failures []string) {
	for _, source := range r.Unreadable {
		if !slices.Contains(r.forbidden, source.Resource) {
			failures = append(failures, fmt.Sprintf("Could not read %s: %s", source.Resource, source.Error))
		}
	}
	return failures
}

// ForbiddenNames names the first few kinds that the user may not list. It is empty if there are none.
func (r *Result) ForbiddenNames() string {
	const shown = 4
	if len(r.forbidden) <= shown {
		return strings.Join(r.forbidden, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(r.forbidden[:shown], ", "), len(r.forbidden)-shown)
}

// Incomplete returns an error if anything could not be read. areShown is true if the user has seen the Gaps.
func (r *Result) Incomplete(areShown bool) error {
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
