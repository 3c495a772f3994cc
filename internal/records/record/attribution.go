package record

import (
	"strings"
	"time"
)

// Attribution is what an audit log shows of the users behind one entry of managedFields.
// An entry has one time for all its fields, so it says nothing about who wrote which field.
type Attribution struct {
	// Users are sorted.
	Users []string `json:"users"`
	// LastUser is the one whose write has the entry's time, if only one has.
	LastUser string `json:"lastUser,omitzero"`
	// UsersComplete is true if nobody else can have written. If it is false, UsersGap says why.
	UsersComplete bool     `json:"usersComplete"`
	UsersGap      UsersGap `json:"usersGap,omitzero"`
	// Writers has more about each user, the latest first.
	Writers []AuditedWriter `json:"writers,omitempty"`
}

// Actor is who made a request.
type Actor struct {
	// User is the one that admission sees. If that user was impersonated, ImpersonatedBy is who was authenticated.
	User           string `json:"user"`
	ImpersonatedBy string `json:"impersonatedBy,omitzero"`
	// Session names the person behind a role that was assumed on AWS.
	Session string `json:"session,omitzero"`
}

func (a Actor) String() string {
	authenticated, as := a.User, ""
	if a.ImpersonatedBy != "" {
		authenticated, as = a.ImpersonatedBy, " as "+a.User
	}
	if a.Session != "" && !strings.HasSuffix(authenticated, a.Session) {
		authenticated += " (session " + a.Session + ")"
	}
	return authenticated + as
}

// AuditedWriter is an actor, with the time of its last write.
type AuditedWriter struct {
	Actor
	Time time.Time `json:"time"`
}

// UsersGap is why an entry may have users that the audit log does not show.
type UsersGap string

// The gaps.
const (
	NoWrites      UsersGap = "no-writes"
	NoManagers    UsersGap = "no-managers"
	EndsTooEarly  UsersGap = "ends-too-early"
	StartsTooLate UsersGap = "starts-too-late"
	GeneratedName UsersGap = "generated-name"
	WriteMissing  UsersGap = "write-missing"
	Damaged       UsersGap = "damaged"
	TooManyUsers  UsersGap = "too-many-users"
)

var gapCauses = map[UsersGap]string{
	NoWrites:      "the audit log has no write at all",
	NoManagers:    "the audit log does not tell managers apart, so only a lone write at the entry's time names a user",
	EndsTooEarly:  "the audit log ends before the entry's last write",
	StartsTooLate: "the audit log does not reach back to the object's creation",
	GeneratedName: "the audit log does not show who created an object with a generated name",
	WriteMissing:  "the audit log lacks the entry's last write; it may be filtered, or of another cluster",
	Damaged:       "a part of the audit log could not be read",
	TooManyUsers:  "the record had no room for all of them",
}

// Cause words the gap.
func (g UsersGap) Cause() string {
	if cause, isKnown := gapCauses[g]; isKnown {
		return cause
	}
	return "the audit log may not show them all"
}

// SoleUser returns the user who wrote all of the entry, if that is known.
func (a *Attribution) SoleUser() string {
	if a == nil || !a.UsersComplete || len(a.Users) != 1 {
		return ""
	}
	return a.Users[0]
}

// UsersText words the users, the latest first: "bob (last), alice, and perhaps others".
func (a *Attribution) UsersText() string {
	var names []string
	for _, writer := range a.Writers {
		name := writer.String()
		if writer.User == a.LastUser && a.SoleUser() == "" {
			name += " (last)"
		}
		names = append(names, name)
	}
	switch {
	case len(names) == 0:
		return "unknown"
	case a.UsersComplete:
		return strings.Join(names, ", ")
	default:
		return strings.Join(names, ", ") + ", and perhaps others"
	}
}

// fitAttribution returns a copy that is cut to size. It never says that a cut list is complete.
func (b *budget) fitAttribution(whole *Attribution) *Attribution {
	if whole == nil {
		return nil
	}
	cut := *whole
	*b -= itemOverhead
	b.fit(maxNameBytes, &cut.LastUser)
	cut.Users = b.fitNames(whole.Users)
	part := budget(2 * maxListBytes)
	cut.Writers = fitList(&part, whole.Writers, func(writer AuditedWriter) AuditedWriter {
		part.fit(maxNameBytes, &writer.User, &writer.ImpersonatedBy, &writer.Session)
		return writer
	})
	*b -= 2*maxListBytes - part
	if cut.UsersComplete && (len(cut.Users) < len(whole.Users) || len(cut.Writers) < len(whole.Writers)) {
		cut.UsersComplete = false
		cut.UsersGap = TooManyUsers
	}
	return &cut
}
