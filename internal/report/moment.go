package report

import (
	"cmp"
	"strconv"
	"time"

	"github.com/fieldwatch/fieldwatch/internal/record"
)

// maxClockSkew is how far the clocks of two replicas are assumed to differ.
const maxClockSkew = 2 * time.Second

// moment is when a record was made, by the clock and by the object's version.
type moment struct {
	time time.Time
	// version is 0 when unknown.
	version uint64
}

func momentOf(rec *record.Record) moment {
	version, _ := strconv.ParseUint(rec.ResourceVersion, 10, 64)
	return moment{rec.Time, version}
}

// compare is a total order, so that the result does not depend on the order of the lines.
func (m moment) compare(other moment) int {
	return cmp.Or(m.time.Compare(other.time), cmp.Compare(m.version, other.version))
}

// precedes trusts the versions over the clocks when two records are close.
func (m moment) precedes(other moment) bool {
	if m.time.Sub(other.time).Abs() <= maxClockSkew && m.version != 0 && other.version != 0 && m.version != other.version {
		return m.version < other.version
	}
	return !m.time.After(other.time)
}

func (m moment) String() string {
	return timeText(m.time)
}

func timeText(at time.Time) string {
	if at.IsZero() {
		return "an unknown time"
	}
	return at.UTC().Format(time.RFC3339)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// series is any number of moments, in constant space.
type series struct {
	count       int
	first, last moment
}

// add reports whether the moment is now the last.
func (s *series) add(at moment, count int) (isLast bool) {
	if s.count == 0 || at.compare(s.first) < 0 {
		s.first = at
	}
	if isLast = s.count == 0 || at.compare(s.last) >= 0; isLast {
		s.last = at
	}
	s.count += count
	return isLast
}

// surrounds reports whether one of the other's moments certainly lies between two of these.
func (s *series) surrounds(other *series) bool {
	between := func(m moment) bool { return s.first.precedes(m) && !s.last.precedes(m) }
	return other.count > 0 && (between(other.first) || between(other.last))
}

func (s *series) span() Span {
	return Span{s.count, s.first.time, s.last.time}
}
