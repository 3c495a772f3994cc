package record

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/policies"
)

func TestRecordsStayUnder16kB(t *testing.T) {
	for _, character := range []string{"x", `"`, "<", "\x00", "\u009b", "\U000e0041", "世", "\xff"} {
		for _, length := range []int{1, 30, 5000} {
			text := strings.Repeat(character, length)
			texts, policy := slices.Repeat([]string{text}, 50), &policies.FieldPolicy{}
			policy.Name = text
			object := analysis.Object{APIVersion: text, Kind: text, Namespace: text, Name: text, UID: text, ResourceVersion: text, Component: text}
			fields := slices.Repeat([]analysis.Field{
				{
					Path: analysis.Path{
						".",
						text,
					},
					Whole:        analysis.Path{text},
					APIVersion:   text,
					Change:       analysis.Reassigned,
					Overlap:      analysis.UnknownOverlap,
					Holders:      texts[:length%7],
					HoldersAfter: texts[:length%3],
					Old:          "[" + text,
					New:          "[" + text,
				},
			}, 110)
			entries := slices.Repeat([]analysis.Entry{{Manager: "-" + text, Operation: "Update", Time: time.Now(), Fields: fields}}, 20)

			for _, r := range []*Record{
				OfWrite(&analysis.Finding{
					Event:    analysis.UnexpectedWrite,
					Policy:   policy,
					Object:   object,
					Manager:  "-" + text,
					PausedBy: texts,
					Fields:   fields,
				},
					Request{text, text, text, text, texts}),
				OfInventory(&analysis.Inventory{Policy: policy, Object: object, Status: analysis.Unexpected, Entries: entries}),
				OfScan(ScanTotals{Scope: text, Policies: texts, Unreadable: slices.Repeat([]Unreadable{{text, text}}, 500)}),
			} {
				r.Time, r.OwnerApplied, r.Cluster, r.ClusterID = time.Now(), time.Now(), text, text
				r.Folded = Folded{time.Now(), 1 << 30, slices.Repeat([]string{"18446744073709551615"}, MaxListedVersions)}
				line := r.Line()
				assert.Less(t, len(line), 16_000, "%s with %d of %q", r.Event, length, character)
				assert.Equal(t, 1, strings.Count(line, "\n"))
				assert.False(t, strings.ContainsAny(line, "\x00\u009b\U000e0041"))
				_, err := Decode([]byte(line))
				assert.NoError(t, err)
			}
		}
	}
}

func TestOverlappingFieldsAreCutLast(t *testing.T) {
	finding := &analysis.Finding{Event: analysis.UnexpectedWrite, Policy: &policies.FieldPolicy{}}
	for i := range 500 {
		finding.Fields = append(finding.Fields, analysis.Field{Path: analysis.Path{fmt.Sprintf(".a%03d", i)}, Overlap: analysis.NoOverlap})
	}
	finding.Fields = append(finding.Fields, analysis.Field{Path: analysis.Path{".y"}, Overlap: analysis.Shared},
		analysis.Field{Path: analysis.Path{".z"}, Overlap: analysis.Taken})
	r := OfWrite(finding, Request{})
	assert.Equal(t, 502, r.FieldCount)
	require.Len(t, r.Fields, maxFields)
	assert.Equal(t, []string{".a000", ".y", ".z"}, []string{r.Fields[0].Path, r.Fields[98].Path, r.Fields[99].Path})
	assert.Len(t, finding.Fields, 502, "the finding stays whole")
}

func TestCountsAreWrittenEvenAtZero(t *testing.T) {
	assert.Contains(t, OfScan(ScanTotals{}).Line(), `"objects":0,"managed":0,"clean":0,"unexpected":0,"untracked":0,"unreadableCount":0`)
	line := OfInventory(&analysis.Inventory{Policy: &policies.FieldPolicy{}}).Line()
	assert.Contains(t, line, `"ownerPresent":false`)
	assert.NotContains(t, line, "objects")
}
