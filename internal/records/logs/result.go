package logs

import (
	"errors"
	"io/fs"
	"slices"
)

// Result says what came of reading. A source that fails costs only its own records.
type Result struct {
	Skips
	// Empty names the sources in which nothing was found.
	Empty []string
	// Unread names the sources that could not be read to their end, each with the cause.
	Unread []string
	// Notes say what else limits the records.
	Notes []string
}

// Join adds what came of reading other sources.
func (r *Result) Join(more Result) {
	r.Add(more.Skips)
	r.Empty = append(r.Empty, more.Empty...)
	r.Unread = append(r.Unread, more.Unread...)
	r.Notes = append(r.Notes, more.Notes...)
}

// addSource takes how many records one source had, and the error that ended it, if any.
func (r *Result) addSource(name string, records int, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // The name is there already.
	}
	switch {
	case err != nil:
		r.Unread = append(r.Unread, name+": "+err.Error())
	case records == 0:
		r.Empty = append(r.Empty, name)
	}
}

// sort undoes the order in which parallel readers ended.
func (r *Result) sort() {
	slices.Sort(r.Empty)
	slices.Sort(r.Unread)
}

// Skips counts what was not used. Skipped is all of it, and includes the other three.
type Skips struct {
	Skipped     int `json:"skipped"`
	Broken      int `json:"broken"`
	TooLong     int `json:"tooLong"`
	NewerSchema int `json:"newerSchema"`
}

// Add adds up the counts.
func (s *Skips) Add(more Skips) {
	s.Skipped += more.Skipped
	s.Broken += more.Broken
	s.TooLong += more.TooLong
	s.NewerSchema += more.NewerSchema
}

// Lost leaves out the lines of other text, which were never records.
func (s Skips) Lost() Skips {
	s.Skipped = s.Broken + s.TooLong + s.NewerSchema
	return s
}

// CountBroken counts an object that is damaged.
func (s *Skips) CountBroken() { s.count(&s.Broken) }

func (s *Skips) count(cause *int) {
	s.Skipped++
	*cause++
}
