package report

import (
	"slices"

	"github.com/fieldwatch/fieldwatch/internal/fields/pattern"
	"github.com/fieldwatch/fieldwatch/internal/records/outlook"
)

// addAuditedUsers takes the users of a scan with an audit log, where the webhook logged no write.
// It names one only if no other can have written.
func (f *ListedFinding) addAuditedUsers(source *outlook.Prediction) {
	attribution := source.Attribution()
	if attribution == nil || !f.noUser {
		return
	}
	f.Attribution = attribution
	f.UsersFrom = "audit-log"
	evidence := "The audit log names no user of that manager."
	if len(attribution.Writers) > 0 {
		evidence = "By the audit log, that manager was used by " + attribution.UsersText() + "."
	}
	if len(attribution.Writers) > 1 {
		evidence += " It does not show which of them wrote this field."
	}
	if !attribution.UsersComplete {
		evidence += " Users may be missing: " + attribution.UsersGap.Cause() + "."
	}
	f.Evidence = append(slices.Clip(f.Evidence), evidence)
	if user := attribution.SoleUser(); user != "" {
		f.User = user
		f.noUser = false
	}
}

// UserNames returns the user, or else all that an audit log names.
func (f *ListedFinding) UserNames() []string {
	if f.Attribution == nil || len(f.Users) == 0 {
		return []string{f.User}
	}
	return f.Users
}

func (f *Filter) showsFinding(finding *ListedFinding) bool {
	isUsers := pattern.Admits(f.Users, finding.User) || pattern.Admits(f.Users, finding.UserNames()...)
	return isUsers && pattern.Admits(f.Managers, finding.Manager) && f.showsOutlook(finding.Outlook)
}
