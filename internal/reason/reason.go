// Package reason says why, as data: why an object has a verdict, why a field is left, or what was passed over.
// Code and tests compare a reason's Code. Its sentence is made where it is shown.
package reason

import (
	"errors"
	"strings"
)

// Reason is zero where there is nothing to say. It is an error too, so that it can end a step.
type Reason struct {
	Code Code
	// About names what it is about, such as a manager, a resource or an API version.
	About string
	// Count is how many objects it is about.
	Count int
	// Message is that of the API server or of a library, with nothing secret in it.
	Message string
	// Gist, if set, stands in for Message where that would be posted for others to read.
	Gist string
}

// Code is the kind of a reason.
type Code string

// IsZero reports whether there is no reason.
func (r Reason) IsZero() bool {
	return r.Code == ""
}

func (r Reason) Error() string {
	return strings.TrimSpace(string(r.Code) + " " + r.About + " " + r.Message)
}

// Of returns the reason that an error is, or else one that has its text. That text must quote no value.
func Of(err error) Reason {
	if why, isReason := errors.AsType[Reason](err); isReason {
		return why
	}
	return Reason{Code: Failed, Message: err.Error()}
}

// ForUnread is the reason for what could not be read.
func ForUnread(what string, err error) Reason {
	return Reason{Code: Unread, About: what, Message: err.Error()}
}
