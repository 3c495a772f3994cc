package webhook

import (
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/records/record"
	"github.com/fieldwatch/fieldwatch/internal/testing/testcluster"
	"github.com/fieldwatch/fieldwatch/policies"
)

func TestADeletePagesOnlyIfItIsNotTheOwners(t *testing.T) {
	preset, err := policies.Load("kyma")
	require.NoError(t, err)
	f := newFixtureWith(t, preset[0])
	byPerson := foreignWrite(t, "collection-delete")
	byOwner := strings.ReplaceAll(byPerson, valueAt(t, byPerson, "request", "userInfo", "username"), testcluster.OwnerUser)

	f.allow(byOwner)
	f.allow(string(loadStory(t, "collection-delete").Reviews[0]))
	f.allow(byOwner)
	f.allow(byPerson)

	records := f.records()
	require.Len(t, records, 3)
	assert.Equal(t, analysis.Warning, records[0].Severity, "before the owner was seen")
	assert.True(t, records[1].MayBeOwner)
	assert.Empty(t, records[1].Alert)
	assert.Equal(t, analysis.Critical, records[2].Severity)
	critical := f.metrics.alerts.total.WithLabelValues("object-deleted", "critical", "kyma", records[2].Namespace)
	assert.EqualValues(t, 1, testutil.ToFloat64(critical))
}

func TestTheSeriesOfAlertsAreBounded(t *testing.T) {
	alerts := newAlertCounter(promauto.With(nil))
	for n := range maxAlertSeries + 50 {
		alerts.count(&record.Record{Alert: analysis.AlertPaused, Severity: analysis.Warning, Policy: "kyma", Namespace: strconv.Itoa(n)})
	}
	assert.Equal(t, maxAlertSeries+1, testutil.CollectAndCount(alerts.total))
	assert.EqualValues(t, 50, testutil.ToFloat64(alerts.total.WithLabelValues("paused", "warning", otherLabel, otherLabel)))
}

func TestHelmsUserIsKnownFromItsReleaseAlone(t *testing.T) {
	preset, err := policies.Load("helm")
	require.NoError(t, err)
	f := newFixtureWith(t, preset[0])
	f.allow(`{"request": {"uid": "1", "operation": "CREATE", "userInfo": {"username": "ci"}, "object": {"apiVersion": "v1", "kind": "Secret",
		"metadata": {"name": "sh.helm.release.v1.shop.v1", "managedFields": [{"manager": "Helm", "operation": "Update", "fieldsV1": {}}]}}}}`)
	assert.True(t, f.auditor.log.OwnerUsers().HasUser("helm", "ci"))
}
