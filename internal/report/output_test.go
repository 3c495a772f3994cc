package report

import (
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fieldwatch/fieldwatch/analysis"
	"github.com/fieldwatch/fieldwatch/internal/ownership"
	"github.com/fieldwatch/fieldwatch/internal/record"
	"github.com/fieldwatch/fieldwatch/policies"
)

func written(t *testing.T, write func(io.Writer) error) string {
	var out strings.Builder
	require.NoError(t, write(&out))
	return out.String()
}

func TestNamesStayText(t *testing.T) {
	report := reportOf(t, hostileLog())
	for _, write := range []func(io.Writer) error{report.WriteText, report.WriteJSON, report.WriteHTML} {
		assert.False(t, strings.ContainsAny(written(t, write), "\x1b\u009b\u202e"))
	}
	assert.NotContains(t, written(t, report.WriteHTML), "<img")

	var decoded Report
	require.NoError(t, json.Unmarshal([]byte(written(t, report.WriteJSON)), &decoded))
	assert.Equal(t, hostile, decoded.Findings[0].User)

	assert.Empty(t, report.Proposals[0].Rules)
}

func TestNamesStayTextInYAML(t *testing.T) {
	for _, name := range []string{"no", "1e3", "a: b", "- x", "&a #b", `{"users": [x]}`, "!!binary é'", " padded "} {
		rec := wrote(0, name+"/"+name, "."+name, analysis.Added, analysis.NoOverlap)
		file, err := policies.Read(strings.NewReader(written(t, reportOf(t, logOf(rec, rec, rec)).WritePolicies)))
		require.NoError(t, err)
		rules := file.Policies[0].Spec.Allow
		assert.Equal(t, policies.Rule{Managers: []string{name}, Users: []string{name}, Kinds: []string{"Deployment.apps"}, Fields: []string{"." + name}}, rules[len(rules)-1])
	}
}

func TestProposalsAreNarrow(t *testing.T) {
	thrice := func(rec record.Record) record.Record { rec.Count = 3; return rec }
	adds := func(who, path string) record.Record { return wrote(0, who, path, analysis.Added, analysis.NoOverlap) }
	report := reportOf(t, logOf(
		adds("mesh/injector", sidecar), adds("mesh/injector", sidecar), adds("mesh/injector", ".metadata.labels.mesh"),
		thrice(adds("scaler/", replicas)), thrice(did(0, "janitor/", analysis.Delete)),
		adds("once/edit", ".x"), thrice(adds("star/*", ".x")), thrice(adds("star/edit", ".data.*")),
		with(thrice(adds("thief/lifecycle-manager", ".x")), func(r *record.Record) { r.Reason = analysis.WrongUser }),
	))
	require.Len(t, report.Proposals, 1)
	kinds := []string{"Deployment.apps"}
	assert.Equal(t, []policies.Rule{
		{Users: []string{"janitor"}, Kinds: kinds},
		{Users: []string{"mesh"}, Managers: []string{"injector"}, Kinds: kinds, Fields: []string{".metadata.labels.mesh", sidecar}},
		{Users: []string{"scaler"}, Kinds: kinds, Fields: []string{replicas}},
	}, report.Proposals[0].Rules)
	assert.Len(t, report.Proposals[0].Notes, 3)

	file, err := policies.Read(strings.NewReader(written(t, report.WritePolicies)))
	require.NoError(t, err)
	permit := file.Policies[0].Spec.PermitFor(policies.Writer{User: "mesh", Manager: "injector"}, "Deployment.apps")
	assert.True(t, permit.Covers(ownership.Path{".spec", ".template", ".spec", ".containers", `[name="side"]`}))
	assert.False(t, permit.Covers(ownership.Path{".spec", ".replicas"}))
	assert.True(t, file.Policies[0].Spec.Owner.HasManager("catalog-sync"), "it extends the preset")

	unknown := reportOf(t, logOf(with(thrice(adds("a/b", ".x")), func(r *record.Record) { r.Policy = "team" })))
	_, err = policies.Read(strings.NewReader(written(t, unknown.WritePolicies)))
	require.NoError(t, err)
	assert.Contains(t, unknown.Proposals[0].Notes[0], "--policy")
}
