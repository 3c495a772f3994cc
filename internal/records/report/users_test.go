package report

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/testlog"
)

func audited(gap record.UsersGap, users ...string) *record.Record {
	r := testlog.Scanned(1, "kubectl-edit", ".x")
	attribution := &record.Attribution{Users: users, LastUser: users[0], UsersComplete: gap == "", UsersGap: gap}
	for _, user := range users {
		attribution.Writers = append(attribution.Writers, record.AuditedWriter{Actor: record.Actor{User: user}})
	}
	r.Managers[0].Time = testlog.Start
	r.Managers[0].Attribution = attribution
	return r
}

func TestAFindingGetsAnAuditedUserOnlyIfNoOtherCanHaveWritten(t *testing.T) {
	plainScan := func(entryMinute int) *record.Record {
		r := testlog.Scanned(9, "kubectl-edit", ".x")
		r.Managers[0].Time = testlog.Heartbeat(entryMinute, 0).Time
		return r
	}
	for name, test := range map[string]struct {
		records []*record.Record
		want    string
	}{
		"one user":             {records: []*record.Record{audited("", "ann")}, want: "ann [ann] audit-log"},
		"two users":            {records: []*record.Record{audited("", "ann", "bob")}, want: "unknown [ann bob] audit-log"},
		"a short log":          {records: []*record.Record{audited(record.StartsTooLate, "ann")}, want: "unknown [ann] audit-log"},
		"a later plain scan":   {records: []*record.Record{audited("", "ann"), plainScan(0)}, want: "ann [ann] audit-log"},
		"a write since a scan": {records: []*record.Record{audited("", "ann"), plainScan(5)}, want: "unknown [unknown] "},
	} {
		finding := build(t, Options{}, test.records...).Findings[0]
		assert.Equal(t, test.want, fmt.Sprint(finding.User, " ", finding.UserNames(), " ", finding.UsersFrom), name)
	}
}
