package audit

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/internal/ownership"
)

func TestRecordsStayUnder16kB(t *testing.T) {
	for _, character := range []string{"x", `"`, "<", "\x00", "\u009b", "\U000e0041", "世", "\xff"} {
		for _, length := range []int{1, 30, 5000} {
			text := strings.Repeat(character, length)
			texts := slices.Repeat([]string{text}, 50)
			fields := func() []Field {
				return slices.Repeat([]Field{{Path: text, Change: ownership.Modified, Overlap: UnknownOverlap, Others: texts[:length%7], Old: new(text), New: new(text)}}, 110)
			}
			base := Record{
				Time: time.Now(), Cluster: text, Policy: text, Component: text, APIVersion: text, Kind: text, Namespace: text, Name: text, UID: text,
				ResourceVersion: text, Subresource: text, PropagationPolicy: text, RequestUID: text, User: text, Manager: text, PausedBy: text, Groups: texts,
			}
			write, inventory, summary := base, base, base
			write.Event, write.Overlap, write.Fields = UnexpectedWrite, UnknownOverlap, fields()
			inventory.Event, inventory.Status = Inventory, Unexpected
			for range 20 {
				inventory.Managers = append(inventory.Managers, Manager{Name: text, Operation: "Update", Time: "2026-01-01T00:00:00Z", Fields: fields()})
			}
			summary.Event, summary.Unreadable = ScanSummary, slices.Repeat([]Unreadable{{text, text}}, 500)

			for _, record := range []Record{write, inventory, summary} {
				record.finish()
				line := record.Line()
				assert.Less(t, len(line), 16_000, "%s with %d of %q", record.Event, length, character)
				assert.Equal(t, 1, strings.Count(line, "\n"))
				assert.False(t, strings.ContainsAny(line, "\x00\u009b\U000e0041"))
				assert.NoError(t, json.Unmarshal([]byte(line), &Record{}))
			}
		}
	}
}

func TestOverlappingFieldsAreCutLast(t *testing.T) {
	record := Record{Event: UnexpectedWrite, Overlap: Taken, Fields: []Field{{Path: ".z", Overlap: Taken}, {Path: ".y", Overlap: Shared}}}
	for i := range 500 {
		record.Fields = append(record.Fields, Field{Path: fmt.Sprintf(".a%03d", i), Overlap: NoOverlap})
	}
	record.finish()
	assert.Equal(t, 502, record.FieldCount)
	require.Len(t, record.Fields, maxFields)
	assert.Equal(t, []string{".a000", ".y", ".z"}, []string{record.Fields[0].Path, record.Fields[98].Path, record.Fields[99].Path})
}

// The keys are written by Line and read through the struct's tags, which must agree.
func TestEveryKeyIsReadBack(t *testing.T) {
	object := Record{
		Time: time.Unix(1, 2).UTC(), Level: levelWarn, Message: "m", Schema: Schema, Cluster: "c", Policy: "p", Component: "co",
		APIVersion: "v1", Kind: "K", Namespace: "ns", Name: "n", UID: "u", ResourceVersion: "1", Overlap: Taken, FieldCount: 1,
	}
	fields := []Field{{".a", ownership.Added, Taken, true, []string{"o"}, new(""), new("x")}}
	write, inventory := object, object
	write.Event, write.Reason, write.Operation, write.Subresource, write.PropagationPolicy = Resumed, WrongUser, Update, "status", "Orphan"
	write.RequestUID, write.User, write.Groups, write.Manager, write.Count, write.Fields = "r", "user", []string{"g"}, "m", 2, fields
	write.TrackingReset, write.MarkerRemoved, write.PausedBy, write.LiftedBy = true, true, "p", SameManager
	inventory.Event, inventory.ScanID, inventory.Status, inventory.OwnerPresent, inventory.Paused = Inventory, "s", Unexpected, true, true
	inventory.Managers = []Manager{{"m", "Apply", "scale", "t", 1, fields}}

	for _, want := range []Record{
		write, inventory,
		{Time: object.Time, Level: levelInfo, Event: Heartbeat, Totals: Totals{"i", 1, 2, 3, 4}},
		{Time: object.Time, Level: levelInfo, Event: ScanSummary, ScanTotals: ScanTotals{"s", []string{"p"}, 1, 2, 3, 4, 5, 6, []Unreadable{{"r", "e"}}}},
	} {
		var got Record
		require.NoError(t, json.Unmarshal([]byte(want.Line()), &got, json.RejectUnknownMembers(true)))
		assert.Equal(t, want, got)
	}
}
