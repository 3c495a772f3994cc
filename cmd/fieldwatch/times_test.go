package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTimesAsPeopleTypeThem(t *testing.T) {
	now := time.Date(2026, 12, 26, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string][2]string{
		"08:45":                     {"12-26 08:45:00", "12-26 08:45:59"},
		"8:45:10":                   {"12-26 08:45:10", "12-26 08:45:10"},
		"23:00":                     {"12-25 23:00:00", "12-26 23:00:59"},
		"08:45+02:00":               {"12-26 06:45:00", "12-26 06:45:59"},
		"2026-12-24 08:45":          {"12-24 08:45:00", "12-24 08:45:59"},
		"2026-12-24t08:45 utc":      {"12-24 08:45:00", "12-24 08:45:59"},
		"2026-12-24 08:45:00 -0100": {"12-24 09:45:00", "12-24 09:45:00"},
		"2026-12-24T08:45:00.5Z":    {"12-24 08:45:00", "12-24 08:45:00"},
		"2026-12-24":                {"12-24 00:00:00", "12-24 23:59:59"},
		"90m":                       {"12-26 10:30:00", "12-26 10:30:00"},
		"7d":                        {"12-19 12:00:00", "12-19 12:00:00"},
	} {
		typed, err := parseTime("since", text, now)
		require.NoError(t, err)
		const layout = "01-02 15:04:05"
		assert.Equal(t, want, [2]string{typed.asSince(now).UTC().Format(layout), typed.asUntil().UTC().Format(layout)}, text)
	}
	for _, text := range []string{"08:45 CET", "25:00", "-1h", "yesterday", "12/24/2026"} {
		_, err := parseTime("since", text, now)
		assert.ErrorContains(t, err, "in UTC unless", text)
	}
	assert.Contains(t, fieldwatch(t, fleet, "history -f - --until 2026-03-01T08:02").stderr, "taken in UTC, as 2026-03-01T08:02:59Z")
}
