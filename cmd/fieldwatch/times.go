package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// typedTime is a time as a person typed it.
type typedTime struct {
	start time.Time
	// length is the day or the minute that the text stands for, and zero for an instant.
	length time.Duration
	// lacksZone is true for a time of day that was taken as UTC, and lacksDate for one that was taken as today's.
	lacksZone, lacksDate bool
}

// asSince takes a time of day that is still to come as yesterday's.
func (t typedTime) asSince(now time.Time) time.Time {
	if t.lacksDate && t.start.After(now) {
		return t.start.Add(-day)
	}
	return t.start
}

func (t typedTime) asUntil() time.Time {
	return t.start.Add(max(t.length-1, 0))
}

// parseTime returns the zero time for an empty text.
func parseTime(flag, text string, now time.Time) (typedTime, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return typedTime{}, nil
	}
	if ago, isAge := parseAge(text); isAge {
		return typedTime{start: now.Add(-ago)}, nil
	}
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return typedTime{start: date, length: day}, nil
	}
	if at, isClock := parseClock(strings.ToUpper(text), now); isClock {
		return at, nil
	}
	return typedTime{}, fmt.Errorf(`--%s %q: give an age such as 90m or 7d, or a time such as 08:45, 2026-01-31 or "2026-01-31 08:45". `+
		`A time is in UTC unless it ends in an offset such as +01:00`, flag, text)
}

func parseAge(text string) (time.Duration, bool) {
	if count, isInDays := strings.CutSuffix(text, "d"); isInDays {
		days, err := strconv.ParseUint(count, 10, 16)
		return time.Duration(days) * day, err == nil
	}
	age, err := time.ParseDuration(text)
	return age, err == nil && age >= 0
}

func parseClock(text string, now time.Time) (typedTime, bool) {
	clocks := map[string]time.Duration{"15:04": time.Minute, "15:04:05": 0}
	for _, date := range []string{"", "2006-01-02 ", "2006-01-02T"} {
		for clock, length := range clocks {
			for _, zone := range []string{"", "Z07:00", " Z07:00", "Z0700", " Z0700", " UTC"} {
				at, err := time.ParseInLocation(date+clock+zone, text, time.UTC)
				if err != nil {
					continue
				}
				if date == "" {
					year, month, today := now.In(at.Location()).Date()
					at = time.Date(year, month, today, at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), at.Location())
				}
				return typedTime{start: at, length: length, lacksZone: zone == "", lacksDate: date == ""}, true
			}
		}
	}
	return typedTime{}, false
}
